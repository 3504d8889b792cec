import * as k8s from '../../../imports/k8s-schemas';
import type { InstanceSpec } from '../../../imports/openclaw';
import type { Path } from '../../data/findings/place';
import { isData } from '../../data/values';
import { choice, described, flag, formatted, keyedBy, list, object, text } from '../../kube/schema/build';
import { amountOf } from '../../kube/schema/formats';
import { AMOUNT, needs } from '../../kube/schema/partial';
import { envVar } from '../../kube/schema/pod';
import { fieldOf, type Copy, type Schema, type ValueCheck } from '../../kube/schema/schema';
import { isProvisioned, type ClaimedVolume } from '../volumes';

// The operator copies many fields into other objects, where the API server demands more of them than the CRD does.

/** Marks a field that goes into an object of some kind, with what is demanded of it there. */
export function copiedInto(kind: string, schema: Schema, onlyIf?: (spec: InstanceSpec) => unknown): Schema {
  return { copy: { kind, schema: { ...schema, variables: 'literal' }, onlyIf } };
}

export const inPod = (schema: Schema, onlyIf?: (spec: InstanceSpec) => unknown): Schema =>
  copiedInto('Pod', schema, onlyIf);

export const inClaim = (volume: ClaimedVolume, check: ValueCheck<never>): Schema =>
  copiedInto('PersistentVolumeClaim', { checks: [check] }, (spec) => isProvisioned(volume, spec));

interface CopiedValue extends Copy {
  readonly path: Path;
  readonly value: unknown;
}

/** The values of a spec that have such a mark. The operator copies nothing from a map whose `enabled` is off. */
export function copiedValues(spec: InstanceSpec, specSchema: Schema): CopiedValue[] {
  const found: CopiedValue[] = [];
  const visit = (value: unknown, schema: Schema, path: Path): void => {
    const { copy, properties } = schema;
    if (isData(value) && properties?.enabled && !(value.enabled ?? properties.enabled.default)) return;
    if (copy && (!copy.onlyIf || copy.onlyIf(spec as never))) found.push({ path, value, ...copy });
    if (!properties || !isData(value)) return;
    for (const key in value) {
      const field = fieldOf(schema, key);
      if (field && value[key] !== undefined) visit(value[key], field, [...path, key]);
    }
  };
  visit(spec, specSchema, []);
  return found;
}

// Parts that several fields of the CRDs have in common.

const IMAGE_RULE = '(has(self.tag) && size(self.tag) > 0) || (has(self.digest) && size(self.digest) > 0)';

function imageFields(repository: string, tag: string): Record<string, Schema> {
  return {
    repository: text('Repository to pull from.', { default: repository }),
    tag: formatted('Tag to run.', 'imageTag', { default: tag }),
    digest: formatted('Digest to run. It wins over the tag.', 'imageDigest'),
  };
}

export function sidecarImage(repository: string, tag: string): Schema {
  return object("The sidecar's image.", imageFields(repository, tag));
}

export const agentImage = object(
  "The agent's image.",
  {
    ...imageFields('ghcr.io/openclaw/openclaw', 'latest'),
    pullPolicy: choice('When the node pulls the image.', ['Always', 'IfNotPresent', 'Never'], 'IfNotPresent'),
    pullSecrets: list('Secrets that hold registry credentials.', k8s.LocalObjectReference),
  },
  {
    typeName: 'AgentImage',
    constraint: 'tagOrDigest',
    'x-kubernetes-validations': [
      { rule: IMAGE_RULE, message: 'spec.image: set a tag or a digest; both cannot be empty' },
    ],
  },
);

const amounts = (description: string): Schema =>
  object(description, {
    cpu: formatted('CPU, such as "500m" or "2".', 'quantity', inPod(AMOUNT)),
    memory: formatted('Memory, such as "1Gi".', 'quantity', inPod(AMOUNT)),
  });

export const resources = object(
  'CPU and memory. The operator fills in what is left out.',
  { requests: amounts('What the container is guaranteed.'), limits: amounts('The most that the container may use.') },
  { typeName: 'Resources' },
);

export function environmentVariables(description: string): Schema {
  return list(description, k8s.EnvVar, { ...keyedBy('name'), ...inPod({ items: envVar }) });
}

export function secretReference(description: string): Schema {
  return described(description, k8s.LocalObjectReference, inPod(needs('name')));
}

const checkSize: ValueCheck<string> = (size, report) => {
  if (size !== '' && amountOf(size) <= 0) report([], `is ${size}. It must be more than 0.`);
};

export function claimSize(byDefault: string, volume: ClaimedVolume): Schema {
  return formatted('Size of the volume.', 'quantity', { default: byDefault, ...inClaim(volume, checkSize) });
}

export const registry = text('A registry to pull every image from, in place of the one in its name.');

export const runtimeDeps = object(
  'Tools to install before the agent starts.',
  { pnpm: flag('Install pnpm.'), python: flag('Install Python and uv.') },
  { typeName: 'RuntimeDeps' },
);

import * as k8s from '../../../imports/k8s-schemas';
import type { InstanceSpec } from '../../../imports/openclaw';
import { choice, described, flag, formatted, keyedBy, list, object, text } from '../../kube/schema/build';
import { amountOf } from '../../kube/schema/formats';
import { AMOUNT, needs } from '../../kube/schema/pod/build';
import { envVar } from '../../kube/schema/pod/container';
import type { Schema, ValueCheck } from '../../kube/schema/schema';
import { copiedInto, inPod } from './copied';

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

export function claimSize(byDefault: string, makesClaim: (spec: InstanceSpec) => unknown): Schema {
  const copy = copiedInto('PersistentVolumeClaim', { checks: [checkSize] }, makesClaim);
  return formatted('Size of the volume.', 'quantity', { default: byDefault, ...copy });
}

export const registry = text('A registry to pull every image from, in place of the one in its name.');

export const runtimeDeps = object(
  'Tools to install before the agent starts.',
  { pnpm: flag('Install pnpm.'), python: flag('Install Python and uv.') },
  { typeName: 'RuntimeDeps' },
);

import * as k8s from '../../../imports/k8s-schemas';
import { choice, flag, formatted, keyedBy, list, object, text } from '../../kube/schema/build';
import type { Schema } from '../../kube/schema/schema';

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
    cpu: formatted('CPU, such as "500m" or "2".', 'quantity'),
    memory: formatted('Memory, such as "1Gi".', 'quantity'),
  });

export const resources = object(
  'CPU and memory. The operator fills in what is left out.',
  { requests: amounts('What the container is guaranteed.'), limits: amounts('The most that the container may use.') },
  { typeName: 'Resources' },
);

export function environmentVariables(description: string): Schema {
  return list(description, k8s.EnvVar, keyedBy('name'));
}

export const registry = text('A registry to pull every image from, in place of the one in its name.');

export const runtimeDeps = object(
  'Tools to install before the agent starts.',
  { pnpm: flag('Install pnpm.'), python: flag('Install Python and uv.') },
  { typeName: 'RuntimeDeps' },
);

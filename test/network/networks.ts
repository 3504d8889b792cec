import { Network } from '../../src/network/network';
import { readParts } from '../../src/network/read-parts';

export const NAME = 'kubernetes.io/metadata.name';

function metadataOf(qualified: string) {
  const [namespace, name] = qualified.split('/');
  return { namespace, name };
}

export const policy = (name: string, spec): any => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  metadata: metadataOf(name),
  spec: { podSelector: {}, ...spec },
});

/** A pod labelled `app` with its own name, unless labels are given. */
export const pod = (name: string, spec = {}, labels: object = { app: metadataOf(name).name }) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { ...metadataOf(name), labels },
  spec,
});

export const namespace = (name: string, labels = {}) => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name, labels },
});

export const app = (name: string) => ({ matchLabels: { app: name } });

export const inNamespace = (name: string) => ({ namespaceSelector: { matchLabels: { [NAME]: name } } });

export const networkFrom = (...objects) => new Network(readParts(objects));

/** A network from parts whose policies are NetworkPolicy objects. */
export const networkOfParts = (parts) => new Network({ ...parts, policies: readParts(parts.policies).policies });

export const tcp = (port: number) => ({ protocol: 'TCP', port }) as const;

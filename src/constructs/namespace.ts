import type { NamespaceConfig } from '../../imports/config';
import { defaultDenyPolicies } from '../build/policies/default-deny';
import type { ResolvedEnvironment } from '../config/model';
import { renderedNamespaces } from '../config/namespaces';
import { within, type Origin } from '../data/findings/place';
import { WAVES, withSyncSettings } from '../kube/argocd';
import { objectFile } from '../kube/layout';
import { qualifiedName } from '../kube/object';
import { fixed, type Blueprint } from './manifest';

export function namespaceBlueprint(
  name: string,
  { labels, annotations, prune }: NamespaceConfig,
  origin: Origin,
): Blueprint {
  const object = { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels, annotations } };
  return fixed({
    object: withSyncSettings(object, { wave: WAVES.setup, keep: !prune }),
    role: 'namespace',
    file: objectFile(object),
    origin: (_metadata, ...path) => (path[0] === 'labels' || path[0] === 'annotations' ? origin(...path) : origin()),
  });
}

/** An environment's Namespaces and the policies that close them, by construct id. */
export function namespaceBlueprints(environment: ResolvedEnvironment): Map<string, Blueprint> {
  const { namespaces, closedNamespaces = [], cluster, origin } = environment;
  const policies = closedNamespaces.flatMap((name) =>
    defaultDenyPolicies(name, cluster, () => origin('namespaces', name, 'defaultDeny')),
  );
  const blueprints = [
    ...renderedNamespaces(environment).map((name) =>
      namespaceBlueprint(name, namespaces?.[name] ?? {}, within(origin, 'namespaces', name)),
    ),
    ...policies.map(({ object, origin: place }) =>
      fixed({
        object: withSyncSettings(object, { wave: WAVES.policy }),
        role: 'namespace',
        file: objectFile(object),
        origin: place,
      }),
    ),
  ];
  return new Map(blueprints.map((blueprint) => [qualifiedName(blueprint.header.metadata), blueprint]));
}

import { deployedSpec, policyName } from '../build/policies/base';
import { basePolicy, hasMetricsPolicy, metricsPolicy, supplementalPolicy } from '../build/policies/objects';
import type { PolicyScope } from '../build/policies/peers';
import { ownSupplementals } from '../build/policies/supplemental';
import type { PlacedPolicy, ResolvedInstance } from '../config/model';
import { withoutEmptyLists } from '../data/values';
import { WAVES, withSyncSettings } from '../kube/argocd';
import type { KubeObject } from '../kube/object';
import { writeNetworkPolicy } from '../network/kinds/network-policy';
import type { Policy } from '../network/policy';
import { API_VERSION, INSTANCE_KIND, OPERATOR_VERSION_ANNOTATION } from '../operator/kinds';
import { isPolicyEnabled } from '../operator/policy';
import { baseHostsBlueprint, proxyBlueprints, supplementalHostsBlueprint } from './host-objects';
import type { Blueprint } from './manifest';
import { fileOf, NETWORK_POLICY, policyBlueprint } from './policy-blueprint';

/** Free-form content, and the rules of a Role, whose lists the CRD requires even when empty. */
const keepsEmptyLists = (key: string): boolean => key === 'raw' || key === 'additionalRules';

export function instanceObject(instance: ResolvedInstance): KubeObject {
  const { name, namespace, labels, policy, operator, prune } = instance;
  // What the operator's own policy will allow depends on its release, which a reader of this file needs to know.
  const annotations = {
    ...instance.annotations,
    ...(policy === 'operator' && { [OPERATOR_VERSION_ANNOTATION]: operator.version }),
  };
  // The operator's first update drops an empty list, which Argo CD would then put back for ever.
  const spec = withoutEmptyLists(deployedSpec(instance), keepsEmptyLists);
  const object = {
    apiVersion: API_VERSION,
    kind: INSTANCE_KIND,
    metadata: { name, namespace, labels, annotations },
    spec,
  };
  return withSyncSettings(object, { wave: WAVES.customResource, keep: !prune, crdElsewhere: true });
}

/** The object is built from the props. `instance` is what it stands for once patches have acted on it. */
export function instanceBlueprint(props: ResolvedInstance, instance: ResolvedInstance): Blueprint {
  return {
    header: {
      apiVersion: API_VERSION,
      kind: INSTANCE_KIND,
      metadata: { name: props.name, namespace: props.namespace },
    },
    build: () => ({
      object: instanceObject(props),
      role: 'instance',
      instance,
      file: fileOf(instance),
      origin: (...path) => instance.origin(...(path[0] === 'metadata' ? path.slice(1) : path)),
    }),
  };
}

function networkPolicyBlueprint(
  instance: ResolvedInstance,
  role: 'base' | 'metrics' | 'supplemental',
  suffix: string,
  policyIn: (scope: PolicyScope) => Policy,
): Blueprint {
  const name = policyName(instance.name, suffix);
  return policyBlueprint(instance, role, { name, ...NETWORK_POLICY }, (scope) => writeNetworkPolicy(policyIn(scope)));
}

/** The NetworkPolicy of a supplemental policy under `id`, and beside it the object for its hosts, if it has one. */
export function supplementalBlueprints(
  instance: ResolvedInstance,
  config: PlacedPolicy,
  id: string,
): [string, Blueprint][] {
  const hosts = supplementalHostsBlueprint(instance, config);
  const own = networkPolicyBlueprint(instance, 'supplemental', config.value.name, (scope) =>
    supplementalPolicy(config, scope),
  );
  return hosts
    ? [
        [id, own],
        [`${id}Hosts`, hosts],
      ]
    : [[id, own]];
}

/** An instance's policies and its proxy, by construct id. */
export function policyBlueprints(instance: ResolvedInstance): Map<string, Blueprint> {
  const blueprints = new Map<string, Blueprint>();
  const hosts = baseHostsBlueprint(instance);
  if (isPolicyEnabled(instance.spec))
    blueprints.set('Base', networkPolicyBlueprint(instance, 'base', 'base', basePolicy));
  if (hosts) blueprints.set('BaseHosts', hosts);
  if (hasMetricsPolicy(instance))
    blueprints.set('Metrics', networkPolicyBlueprint(instance, 'metrics', 'metrics', metricsPolicy));
  const supplementals = ownSupplementals(instance).flatMap((config) =>
    supplementalBlueprints(instance, config, `Supplemental${String(config.path.at(-1))}`),
  );
  for (const [id, blueprint] of [...supplementals, ...Object.entries(proxyBlueprints(instance))])
    blueprints.set(id, blueprint);
  return blueprints;
}

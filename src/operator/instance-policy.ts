import type { NetworkPolicy } from '../kube/object';
import type { LocatedObject } from '../kube/validate';
import { writeNetworkPolicy } from '../network/kinds/network-policy';
import type { Policy, PolicyRules } from '../network/policy';
import { selectorLabels } from './pods';
import { applicationIngress, egress, isPolicyEnabled, metricsIngress, type LocatedInstance } from './policy';
import type { Features } from './versions';

/** A policy on one instance's pods. */
export function instancePolicy(instance: LocatedInstance, name: string, rules: PolicyRules): Policy {
  const { namespace, origin } = instance;
  return {
    metadata: { name, namespace },
    podSelector: { matchLabels: selectorLabels(instance.name) },
    origin,
    ...rules,
  };
}

/** The policy that the operator itself creates in the cluster, if it creates one. */
export function operatorPolicy(
  instance: LocatedInstance,
  features: Features,
): LocatedObject<NetworkPolicy> | undefined {
  if (!isPolicyEnabled(instance.spec)) return undefined;
  const ingress = [
    ...applicationIngress(instance, features),
    ...(features.metricsIngress ? metricsIngress(instance) : []),
  ];
  return writeNetworkPolicy(instancePolicy(instance, instance.name, { ingress, egress: egress(instance, features) }));
}

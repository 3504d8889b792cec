import type { Construct } from 'constructs';
import { instanceFile } from '../config/layout';
import type { ResolvedInstance } from '../config/model';
import { policyName } from '../config/policies/base';
import type { PolicyScope } from '../config/policies/peers';
import { about } from '../findings/finding';
import type { Origin, Path } from '../findings/place';
import { SYNC_WAVE, WAVES, withSyncSettings } from '../manifest/argocd';
import { POLICY_API_VERSION, type NetworkPolicy } from '../manifest/object';
import { ruleSource, type PolicyRules } from '../manifest/policy';
import { instancePolicy } from '../openclaw/instance-policy';
import { withoutEmptyLists } from '../schema/data';
import { Inventory } from './inventory';
import { Manifest } from './manifest';
import { placed } from './placement';

interface PolicyPlan {
  readonly role: 'base' | 'metrics' | 'supplemental';
  readonly suffix: string;
  /** Called once every instance exists, since a peer may name one that is made later. */
  readonly rules: (scope: PolicyScope) => PolicyRules;
  /** Takes a path in the policy's spec. Left out where each rule's source is a path in the instance. */
  readonly origin?: Origin;
}

/** The path of the instance's field that a rule's source starts with. Empty for a rule that no field decides. */
function firstFieldIn(source: string): Path {
  const steps = /^(spec|egress)\.[^,]*/.exec(source)?.[0].match(/\w+/g) ?? [];
  return steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step));
}

/** Leads from a rule of a base or metrics policy to the field that the rule came from. */
function sourceOrigin(policy: () => NetworkPolicy, instance: ResolvedInstance): Origin {
  return (direction, index, ...rest) => {
    const isRule = (direction === 'ingress' || direction === 'egress') && typeof index === 'number';
    const path = isRule ? firstFieldIn(ruleSource(policy(), direction, index) ?? '') : [];
    // Only an item of additionalEgress has the shape of the rule that it becomes.
    const isCopied = typeof path.at(-1) === 'number';
    return instance.origin(...path, ...(isCopied ? rest : []));
  };
}

/** Before the instance, even one that a user has moved to an earlier wave. */
function policyWave({ annotations }: ResolvedInstance): number {
  const instanceWave = Number(annotations?.[SYNC_WAVE]);
  return Number.isInteger(instanceWave) ? Math.min(WAVES.policy, instanceWave - 1) : WAVES.policy;
}

/** Adds one policy on an instance's pods. Only the base policy outlives Git, as the instance does. */
export function addPolicy(
  scope: Construct,
  id: string,
  instance: ResolvedInstance,
  { role, suffix, rules, origin }: PolicyPlan,
): void {
  const name = policyName(instance.name, suffix);
  const policy = Inventory.of(scope).deferred((instances, report) =>
    withSyncSettings(
      withoutEmptyLists(
        instancePolicy(instance, name, rules({ instance, instances, report: about(instance.id, report) })),
      ),
      { wave: policyWave(instance), keep: role === 'base' && !instance.prune },
    ),
  );
  const header = {
    apiVersion: POLICY_API_VERSION,
    kind: 'NetworkPolicy',
    metadata: { name, namespace: instance.namespace },
  };
  const inSpec = origin ?? sourceOrigin(policy, instance);
  placed(new Manifest(scope, id, header, policy), {
    role,
    instance,
    file: instanceFile(instance),
    origin: (key, ...path) => (key === 'spec' ? inSpec(...path) : inSpec()),
  });
}

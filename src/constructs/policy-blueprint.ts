import type { PolicyScope } from '../build/policies/peers';
import type { ResolvedInstance, Role } from '../config/model';
import { about } from '../data/findings/finding';
import { oncePer } from '../data/memoize';
import { SYNC_WAVE, WAVES, withSyncSettings } from '../kube/argocd';
import { instanceFile } from '../kube/layout';
import { POLICY_API_VERSION, type KubeObject } from '../kube/object';
import type { LocatedObject } from '../kube/validate';
import { outlastsItsPods } from '../operator/deletion';
import type { Blueprint } from './manifest';

export const NETWORK_POLICY = { apiVersion: POLICY_API_VERSION, kind: 'NetworkPolicy' };

export const fileOf = oncePer<ResolvedInstance, string>(instanceFile);

/** Before the instance, even one that a user has moved to an earlier wave. */
function policyWave({ annotations }: ResolvedInstance): number {
  const instanceWave = Number(annotations?.[SYNC_WAVE]);
  return Number.isInteger(instanceWave) ? Math.min(WAVES.policy, instanceWave - 1) : WAVES.policy;
}

/** The objects for hosts are built from the same rules as a NetworkPolicy, which has reported their faults. */
const REPEATING_ROLES: readonly Role[] = ['hosts', 'proxy'];

/** One object that decides an instance's access. Only the base policy outlives Git, as the instance does. */
export function policyBlueprint(
  instance: ResolvedInstance,
  role: Role,
  { apiVersion, kind, name }: Pick<KubeObject, 'apiVersion' | 'kind'> & { readonly name: string },
  objectIn: (scope: PolicyScope) => LocatedObject | undefined,
): Blueprint {
  return {
    header: { apiVersion, kind, metadata: { name, namespace: instance.namespace } },
    mayBeAbsent: true,
    build: ({ instances, find, report }) => {
      const built = objectIn({
        instance,
        find,
        report: REPEATING_ROLES.includes(role) ? () => undefined : about(instance.id, report),
        instances,
      });
      if (!built) return undefined;
      const keep = role === 'base' && !(instance.prune && outlastsItsPods(instance));
      const object = withSyncSettings(built.object, { wave: policyWave(instance), keep });
      return { object, origin: built.origin, role, instance, file: fileOf(instance) };
    },
  };
}

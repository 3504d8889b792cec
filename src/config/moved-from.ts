import type { InstanceSpec } from '../../imports/openclaw';
import { SYNC_WAVE, WAVES } from '../kube/argocd';
import { claimOf, DATA_VOLUME, isScaled, VOLUMES } from '../operator/volumes';
import { OPERATOR_ACCESS } from './default-access';
import type { ResolvedInstance } from './model';

// A renamed instance mounts the claims of its former self, which stays in the render, suspended, and owns them.
// So Git alone stops the old agent, no claim changes hands, and the same render still works on an empty cluster.

/** Undefined where `movedFrom` cannot work, which the rule `moved-from` reports. */
function formerName({ movedFrom, name, namespace, spec }: ResolvedInstance): string | undefined {
  const [formerNamespace, former] = movedFrom?.split('/') ?? [];
  return formerNamespace === namespace && former !== name && !isScaled(spec) ? former : undefined;
}

/** With the settings that make the claims, and no other. */
function formerSelf(instance: ResolvedInstance, name: string): ResolvedInstance {
  const { namespace, application, operator, cluster, annotations, origin, spec } = instance;
  const { enabled, persistence } = spec.chromium ?? {};
  const wave = Number(annotations?.[SYNC_WAVE]);
  return {
    id: `${namespace}/${name}`,
    name,
    namespace,
    application,
    operator,
    cluster,
    // The old agent stops before the new one starts.
    annotations: { [SYNC_WAVE]: String((Number.isInteger(wave) ? wave : WAVES.customResource) - 1) },
    // In this mode, and with no allowlist, the base policy allows nothing.
    policy: 'operator',
    egress: OPERATOR_ACCESS.egress,
    spec: {
      suspended: true,
      security: { networkPolicy: { enabled: false } },
      storage: { persistence: { ...spec.storage?.persistence, orphan: true } },
      ...(persistence && { chromium: { enabled, persistence } }),
    },
    origin: () => origin('movedFrom'),
  };
}

/** Carries out `movedFrom`. */
export function withMove(instance: ResolvedInstance): ResolvedInstance {
  const name = formerName(instance);
  if (name === undefined) return instance;
  const spec = VOLUMES.reduce((result: InstanceSpec, volume) => {
    const existingClaim = claimOf(volume, name, instance.spec);
    if (existingClaim === undefined) return result;
    const persistence = volume === DATA_VOLUME ? { existingClaim } : { enabled: true, existingClaim };
    return { ...result, [volume.key]: { ...result[volume.key], persistence } };
  }, instance.spec);
  return { ...instance, spec, former: formerSelf(instance, name) };
}

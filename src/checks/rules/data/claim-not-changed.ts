import type { InstanceSpec } from '../../../../imports/openclaw';
import { isList, valueAt } from '../../../data/values';
import { amountOf } from '../../../kube/schema/formats';
import { schemaAt } from '../../../kube/schema/schema';
import { INSTANCE_KIND } from '../../../operator/kinds';
import { BROWSER_VOLUME, claimOf, DATA_VOLUME, isProvisioned, VOLUMES } from '../../../operator/volumes';
import { instanceRule } from '../../rule';
import { changedClaimOwner } from './claim-owner';

/** The class of the data volume has a rule of its own. */
const FIELDS = new Map([
  [DATA_VOLUME, ['size', 'accessModes']],
  [BROWSER_VOLUME, ['size', 'storageClass']],
]);

function asText(value: unknown): string {
  if (isList(value)) return [...value].sort().join(', ');
  return typeof value === 'string' ? value : 'not set';
}

export const claimNotChanged = instanceRule({
  id: 'claim-not-changed',
  severity: 'warning',
  description:
    "A volume's size or access modes, or the class of Chromium's volume, differ from those in the output folder. The operator makes a claim once and never changes it.",
  misses: ['storage', 'chromium'],
  check(instance, flag, context) {
    const owner = changedClaimOwner(instance, context);
    if (!owner) return;
    const { name, before, now } = owner;
    for (const volume of VOLUMES) {
      const claim = claimOf(volume, name, now);
      if (!isProvisioned(volume, before) || !isProvisioned(volume, now) || claimOf(volume, name, before) !== claim)
        continue;
      for (const field of FIELDS.get(volume) ?? []) {
        const path = [volume.key, 'persistence', field];
        const fallback = schemaAt(instance.operator.release.specs[INSTANCE_KIND], path)?.default;
        const valueIn = (spec: InstanceSpec): string => asText(valueAt(spec, path) ?? fallback);
        const [was, is] = [valueIn(before), valueIn(now)];
        if (field === 'size' ? amountOf(was) === amountOf(is) : was === is) continue;
        const fix =
          field === 'size' && amountOf(is) > amountOf(was)
            ? `To grow it, also run: kubectl patch pvc -n ${instance.namespace} ${claim ?? 'CLAIM'} -p '{"spec":{"resources":{"requests":{"storage":"${is}"}}}}'`
            : 'Put it back, or copy the data to a new claim and name that in existingClaim.';
        flag(
          ['spec', ...path],
          `spec.${path.join('.')} was ${was} in the last render and is now ${is}, but the operator never changes a claim that exists. ${fix}`,
        );
      }
    }
  },
});

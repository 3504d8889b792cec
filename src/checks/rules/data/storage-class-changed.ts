import { quote } from '../../../data/findings/wording';
import { textAt } from '../../../data/values';
import { DATA_VOLUME, isProvisioned } from '../../../operator/volumes';
import { instanceRule } from '../../rule';
import { changedClaimOwner } from './claim-owner';

const PATH = ['storage', 'persistence', 'storageClass'];

export const storageClassChanged = instanceRule({
  id: 'storage-class-changed',
  severity: 'error',
  description:
    "`storage.persistence.storageClass` differs from the one in the output folder. A volume keeps its class for life. It is a warning when one of the two is not set, since that may be the cluster's default class. Waive it for one run if the instance was never applied.",
  misses: ['storage'],
  check(instance, flag, context) {
    const owner = changedClaimOwner(instance, context);
    if (!owner) return;
    const { before: previous, now: spec } = owner;
    const [before, now] = [textAt(previous, PATH), textAt(spec, PATH)];
    if (before === now || !isProvisioned(DATA_VOLUME, spec)) return;
    const areBothSet = before !== undefined && now !== undefined;
    if (!areBothSet && !DATA_VOLUME.isOn(previous)) return;
    const [was, is] = [before, now].map((name) => (name === undefined ? 'not set' : quote(name)));
    flag(
      ['spec', ...PATH],
      `spec.${PATH.join('.')} was ${was ?? ''} in the last render and is now ${is ?? ''}, but a volume cannot change its class. Put it back, or copy the data to a new claim and name that in existingClaim.`,
      areBothSet ? 'error' : 'warning',
    );
  },
});

import { isDeepStrictEqual } from 'node:util';
import { deployedSpec } from '../../../build/policies/base';
import type { ResolvedInstance } from '../../../config/model';
import { groupBy } from '../../../data/groups';
import { instanceFile } from '../../../kube/layout';
import { DATA_VOLUME, isProvisioned, isScaled } from '../../../operator/volumes';
import type { CheckContext } from '../../context';
import { departures, type Departure } from '../../departures';
import type { Rule } from '../../rule';
import { BY_BACKUP } from './moved-from';

/** The instances that are new in this render, and get a new volume. */
function arrivals({ environment, output }: CheckContext): ResolvedInstance[] {
  return environment.instances
    .filter(
      (instance) => output?.previous?.addedFiles.has(instanceFile(instance)) && !output.previousSpecs.has(instance.id),
    )
    .filter(({ movedFrom, spec }) => movedFrom === undefined && isProvisioned(DATA_VOLUME, spec));
}

function adviceFor(instance: ResolvedInstance, { id, namespace }: Departure): string {
  if (namespace !== instance.namespace) return BY_BACKUP;
  return isScaled(instance.spec)
    ? 'Under autoScaling the volumes cannot follow. Keep the old name to keep them.'
    : `To keep the volume, set movedFrom to ${id}${instance.spec.restoreFrom ? ', and remove restoreFrom' : ''}.`;
}

export const likelyRename: Rule = {
  id: 'likely-rename',
  severity: 'warning',
  description:
    'An instance left the render and a new one looks like it: the same name in another namespace, or in the same namespace the same spec, or the only one to come as the only one goes. The new one starts on an empty volume.',
  misses: ['movedFrom', 'restoreFrom', 'storage'],
  check(context, report) {
    const left = departures(context).filter(({ spec }) => DATA_VOLUME.isOn(spec));
    if (left.length === 0) return;
    const came = arrivals(context);
    const cameTo = groupBy(came, ({ namespace }) => namespace);
    const [leftByName, leftFrom] = [groupBy(left, ({ name }) => name), groupBy(left, ({ namespace }) => namespace)];
    const taken = new Set<Departure>();
    const isFree = (departure: Departure): boolean => !taken.has(departure);
    for (const instance of came) {
      const neighbours = leftFrom.get(instance.namespace) ?? [];
      const isOneForOne = neighbours.length === 1 && cameTo.get(instance.namespace)?.length === 1;
      const spec = deployedSpec(instance);
      const old =
        leftByName.get(instance.name)?.find(isFree) ??
        neighbours.find((each) => isFree(each) && (isOneForOne || isDeepStrictEqual(each.spec, spec)));
      if (!old) continue;
      const { restoreFrom } = instance.spec;
      // Another backup is how an agent is moved. The same one is left over from its first start.
      if (restoreFrom && restoreFrom !== old.spec.restoreFrom) continue;
      taken.add(old);
      const start = restoreFrom ? 'goes back to the backup in spec.restoreFrom' : 'starts on an empty volume';
      report({
        subject: instance.id,
        place: instance.origin('name'),
        message: `This instance is new and ${old.id} has left. If it is the same agent, it ${start}. ${adviceFor(instance, old)}`,
      });
    }
  },
};

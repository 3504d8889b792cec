import type { ResolvedInstance } from '../../../config/model';
import { groupBy } from '../../../data/groups';
import { oncePer } from '../../../data/memoize';
import { instanceFile } from '../../../kube/layout';
import { constraintMessage } from '../../../kube/schema/constraints';
import { claimOf, isScaled, VOLUMES } from '../../../operator/volumes';
import type { CheckContext } from '../../context';
import { instanceRule } from '../../rule';

export const BY_BACKUP =
  'A volume cannot leave its namespace. Back the old instance up (the operator does so when it is deleted, given S3 credentials), and create the new one with spec.restoreFrom set to that backup.';

const byId = oncePer(({ environment }: CheckContext) => groupBy(environment.instances, ({ id }) => id));
const byFormerId = oncePer(({ environment }: CheckContext) => groupBy(environment.instances, (each) => each.movedFrom));

function obstacle({ id, namespace, spec }: ResolvedInstance, from: string, context: CheckContext): string | undefined {
  if (!from.startsWith(`${namespace}/`)) return `movedFrom names ${from}, in another namespace. ${BY_BACKUP}`;
  const misnamed = constraintMessage('instanceName', from.slice(namespace.length + 1));
  if (misnamed !== undefined) return `The name in movedFrom ${misnamed}`;
  if (byId(context).has(from))
    return `movedFrom names ${from}, which is still in the config, so two agents would share one volume. Remove that instance, or this key.`;
  const other = byFormerId(context)
    .get(from)
    ?.find((each) => each.id !== id);
  if (other)
    return `${other.id} is moved from ${from} too, so two agents would share one volume. Keep movedFrom on one.`;
  if (isScaled(spec))
    return 'Under autoScaling each replica has a claim that is named after the instance, so movedFrom cannot keep it. Keep the old name, or remove movedFrom and start empty.';
  return undefined;
}

export const movedFrom = instanceRule({
  id: 'moved-from',
  severity: 'error',
  waivable: false,
  description:
    '`movedFrom` cannot keep the volume: it names another namespace or an instance that is still configured, two instances name the same one, the instance scales, or the old one used another claim. It is a warning if the last render has no such instance.',
  check(instance, flag, context) {
    const { movedFrom: from, former } = instance;
    if (from === undefined) return;
    const fault = obstacle(instance, from, context);
    if (fault !== undefined) flag(['movedFrom'], fault);
    if (fault !== undefined || !former) return;
    const before = context.output?.previousSpecs.get(from);
    if (!before && context.output?.previous?.addedFiles.has(instanceFile(former))) {
      const message = `movedFrom names ${from}, which is not in the last render. Check the name: unless the cluster has that instance's claim, the agent starts on an empty volume.`;
      flag(['movedFrom'], message, 'warning');
    }
    // Once the move is rendered, a change of claim is a choice, which volume-replaced reports.
    if (!before || !context.output?.previous?.addedFiles.has(instanceFile(instance))) return;
    for (const volume of VOLUMES) {
      const [was, is] = [before, former.spec].map((spec) => claimOf(volume, former.name, spec));
      if (was === undefined || was === is || !volume.isOn(former.spec)) continue;
      const message = `${from} keeps ${volume.holds} in the claim ${was}, and this instance would get ${is ?? ''}. Set spec.${volume.key}.persistence.existingClaim to ${was}.`;
      flag(['movedFrom'], message);
    }
  },
});

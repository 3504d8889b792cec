import { formatPath } from '../../../data/findings/place';
import { qualifiedName } from '../../../kube/object';
import { isOpenClawKind } from '../../../operator/kinds';
import type { Diagnosis } from '../diagnosis';
import { prunedPaths } from '../spec-differences';

export const crdLacksField: Diagnosis = {
  id: 'crd-lacks-field',
  severity: 'error',
  description: 'The installed CRD drops a committed field.',
  examine: (examination) =>
    examination.committed.objects.flatMap(({ object, origin }) => {
      const schema = isOpenClawKind(object.kind) ? examination.installedSchema(object.kind) : undefined;
      return (schema ? prunedPaths(object.spec, schema, ['spec']) : []).map((path) => ({
        subject: qualifiedName(object.metadata),
        place: origin(...path),
        message: `The installed CRD has no ${formatPath(path)}, so the cluster drops or refuses that field. Upgrade the CRD and apply the ${object.kind} again, or set operator.version to the installed release.`,
      }));
    }),
};

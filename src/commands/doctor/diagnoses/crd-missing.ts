import { series } from '../../../data/findings/wording';
import { API_VERSION, isOpenClawKind, PLURALS } from '../../../operator/kinds';
import type { Diagnosis } from '../diagnosis';
import { covers } from '../snapshot';

export const crdMissing: Diagnosis = {
  id: 'crd-missing',
  severity: 'error',
  description: "The cluster lacks one of the operator's three CRDs. It needs them all to start.",
  examine(examination) {
    const { committed, live, renderedOperator } = examination;
    const isUsed =
      renderedOperator !== undefined || committed.objects.some(({ object }) => object.apiVersion === API_VERSION);
    if (!isUsed || !covers(live.crds)) return [];
    const missing = Object.keys(PLURALS).filter((kind) => isOpenClawKind(kind) && !examination.installedSchema(kind));
    if (missing.length === 0) return [];
    const message = `The cluster has no CRD for ${series(missing, 'or')} in ${API_VERSION}, and the operator cannot start without all of its CRDs. Check that this is the right context, then sync them.`;
    return [{ message }];
  },
};

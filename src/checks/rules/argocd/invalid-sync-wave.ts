import { quote } from '../../../data/findings/wording';
import { textAt } from '../../../data/values';
import { SYNC_WAVE } from '../../../kube/argocd';
import type { Rule } from '../../rule';
import { annotatedObjects } from './annotated';

export const invalidSyncWave: Rule = {
  id: 'invalid-sync-wave',
  severity: 'warning',
  description: 'A sync wave that is not an integer. Argo CD takes it for 0 without a word.',
  check(context, report) {
    for (const { subject, annotations, origin } of annotatedObjects(context)) {
      const wave = textAt(annotations, [SYNC_WAVE]);
      if (wave === undefined || /^[-+]?\d+$/.test(wave)) continue;
      const message = `The sync-wave ${quote(wave)} is not an integer, so Argo CD would use wave 0. Write one such as "2".`;
      report({ subject, place: origin(SYNC_WAVE), message });
    }
  },
};

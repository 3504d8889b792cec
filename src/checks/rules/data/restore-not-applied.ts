import { instanceRule } from '../../rule';

export const restoreNotApplied = instanceRule({
  id: 'restore-not-applied',
  severity: 'warning',
  description:
    '`restoreFrom` is set on an instance that was rendered before. The operator clears that field, so Argo CD applies it only to a new instance. Without Argo CD it is reported for a second restore, which the operator ignores.',
  check({ id, spec: { restoreFrom } }, flag, { environment, output }) {
    const previous = output?.previousSpecs.get(id);
    if (!restoreFrom || !previous || previous.restoreFrom === restoreFrom) return;
    if (!environment.argocd && !previous.restoreFrom) return;
    const cause = previous.restoreFrom
      ? 'The last render restored this instance already, and the operator ignores spec.restoreFrom once status.restoredFrom is set'
      : 'The instance exists already and spec.restoreFrom is in ignoreDifferences, so Argo CD will not start this restore';
    flag(['spec', 'restoreFrom'], `${cause}. Restore into an instance with a new name.`);
  },
});

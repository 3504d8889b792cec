import { instanceRule } from '../../rule';

export const restoreNotApplied = instanceRule({
  id: 'restore-not-applied',
  severity: 'warning',
  description:
    '`restoreFrom` is set on an instance that was rendered before. The operator clears that field, so Argo CD ignores it, and applies it only to a new instance.',
  check({ id, name, namespace, spec: { restoreFrom } }, flag, { environment, output }) {
    const previous = output?.previousSpecs.get(id);
    if (!environment.argocd || !restoreFrom || !previous || previous.restoreFrom === restoreFrom) return;
    flag(
      ['spec', 'restoreFrom'],
      `The instance exists already and spec.restoreFrom is in ignoreDifferences, so Argo CD will not start this restore. Set the field in the cluster with "kubectl edit openclawinstance ${name} -n ${namespace}", or restore into a new instance.`,
    );
  },
});

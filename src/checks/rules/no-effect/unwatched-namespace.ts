import { instanceRule } from '../../rule';

export const unwatchedNamespace = instanceRule({
  id: 'unwatched-namespace',
  severity: 'error',
  description:
    "An instance is outside the chart's `watchNamespaces`, so nothing ever starts it. Waive it if another operator watches there.",
  check({ namespace, operator }, flag) {
    const { watchNamespaces } = operator.values;
    if (!watchNamespaces?.length || watchNamespaces.includes(namespace)) return;
    flag(
      ['namespace'],
      `operator.values.watchNamespaces does not list ${namespace}, so the operator would never see this instance. Add it there, or move the instance.`,
    );
  },
});

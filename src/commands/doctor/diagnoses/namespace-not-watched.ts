import { namespaceOf } from '../../../network/model';
import { watchedNamespaces, watches } from '../../../operator/chart/installed';
import { someOf, type Diagnosis } from '../diagnosis';

export const namespaceNotWatched: Diagnosis = {
  id: 'namespace-not-watched',
  severity: 'error',
  description: "`--watch-namespaces` leaves out an instance's namespace.",
  examine({ instances, operators }) {
    const watched = someOf([...new Set(operators.flatMap((operator) => watchedNamespaces(operator) ?? []))]);
    return instances
      .filter(({ object }) => operators.length > 0 && !operators.some((each) => watches(each, namespaceOf(object))))
      .map(({ id, object }) => ({
        subject: id,
        message: `The operator watches only ${watched}, so it never sees an instance in ${namespaceOf(object)}. Add that namespace to watchNamespaces, and sync the operator.`,
      }));
  },
};

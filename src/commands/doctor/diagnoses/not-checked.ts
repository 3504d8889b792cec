import { groupBy } from '../../../data/groups';
import { someOf, type Diagnosis } from '../diagnosis';
import { FORBIDDEN, type Gap, type Snapshot } from '../snapshot';

const QUESTIONS: Readonly<Record<keyof Snapshot, string>> = {
  instances: 'whether instances are missing, edited or behind',
  policies: 'whether policies are missing, edited or widen access',
  deployments: 'whether the operator runs, at which version, and what it watches',
  crds: 'whether the installed CRDs drop a field',
  clusterDefaults: 'whether a ClusterDefaults changes the instances',
  foreignPolicies: "whether a network plugin's own policies apply",
  proxies: "whether the agents' proxies are missing, edited or down",
};

function explain(reason: string, gaps: readonly Gap[]): string {
  const resources = someOf([...new Set(gaps.map(({ resource }) => resource))]);
  const namespaces = [...new Set(gaps.flatMap(({ namespace }) => namespace ?? []))];
  const what = namespaces.length > 0 ? `${resources} in ${someOf(namespaces)}` : resources;
  return reason === FORBIDDEN
    ? `This credential may not read ${what}. Grant it get and list there.`
    : `Reading ${what} failed: ${reason}. Try again.`;
}

export const notChecked: Diagnosis = {
  id: 'not-checked',
  severity: 'warning',
  description: 'One kind could not be read. The finding says which question is left open.',
  examine: ({ live }) =>
    Object.entries(QUESTIONS).flatMap(([kind, question]) =>
      [...groupBy(live[kind as keyof Snapshot].gaps, ({ reason }) => reason)].map(([reason, gaps]) => ({
        message: `Could not check ${question}. ${explain(reason, gaps)}`,
      })),
    ),
};

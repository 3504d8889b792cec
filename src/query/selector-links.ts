import { groupBy } from '../data/groups';
import type { Network } from '../network/network';
import { LabelSet } from '../network/sets/label-set';
import { BACKUP_JOB_SELECTOR } from '../operator/backup-jobs';
import { isInstanceWorkload } from './instances';
import type { Link, LinkEnd } from './links';
import { instanceSelector } from './targets';

// Cutting a namespace along each of its policies is exact, and leaves selectors that nobody can read.

/** Follows what several selectors have in common, and stands for all of them. */
export const OTHER_PODS = '(other pods)';

const BACKUP_JOBS = `*:${String(LabelSet.of(BACKUP_JOB_SELECTOR))}`;

const ENDS = ['from', 'to'] as const;

const scopeOf = (selector: string): string => selector.split(':')[0] ?? '';

/** `a=b` and `c notin (d,e)` of `portal:a=b,c notin (d,e)`. */
const termsOf = (selector: string): string[] => selector.split(':')[1]?.split(/,(?![^(]*\))/) ?? [];

const leavesPodsOut = ({ kind, name }: LinkEnd): boolean =>
  kind === 'pods' && termsOf(name).some((term) => /!| notin /.test(term));

/** The operator gives no pod both an instance's labels and a backup Job's. A workload that has both has its own rows. */
function isNoPod(network: Network, { kind, name, namespace = '' }: LinkEnd): boolean {
  const terms = kind === 'pods' ? termsOf(name) : [];
  const isWithin = (selector: string): boolean => termsOf(selector).every((term) => terms.includes(term));
  if (!isWithin(BACKUP_JOBS)) return false;
  return terms
    .flatMap((term) => network.find(`${namespace}/${term.split('=')[1] ?? ''}`))
    .filter(isInstanceWorkload)
    .some((instance) => isWithin(instanceSelector(instance)));
}

function foldedAt(links: readonly Link[], end: (typeof ENDS)[number]): Link[] {
  const other = end === 'from' ? 'to' : 'from';
  const groups = groupBy(links, (link) =>
    leavesPodsOut(link[end]) ? [scopeOf(link[end].name), link[other].name, link.ports].join('\n') : link,
  );
  return [...groups.values()].flatMap(([first, ...rest]) => {
    if (!first || rest.length === 0) return first ?? [];
    const { name } = first[end];
    const shared = termsOf(name).filter((term) => rest.every((link) => termsOf(link[end].name).includes(term)));
    const selector = [scopeOf(name), shared.join()].filter(Boolean).join(':');
    return { ...first, [end]: { ...first[end], name: `${selector} ${OTHER_PODS}` } };
  });
}

/** One link for the pieces of a namespace that have the same access. A selector that only names pods stays as it is. */
export function withReadableSelectors(network: Network, links: readonly Link[]): Link[] {
  const real = links.filter((link) => !ENDS.some((end) => isNoPod(network, link[end])));
  return foldedAt(foldedAt(real, 'from'), 'to');
}

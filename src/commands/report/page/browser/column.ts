import { counted, grouped } from '../../../../data/findings/wording';
import { groupBy } from '../../../../data/groups';
import type { PageEnd, PagePorts } from '../data';

const MAX_BOXES = 20;
const KIND_ORDER = ['instance', 'mixed', 'workload', 'pods', 'addresses'];

export interface PageLink {
  readonly from: PageEnd;
  readonly to: PageEnd;
  readonly ports: PagePorts;
}

/** One or more ends, drawn as one. */
export interface Box {
  readonly ends: readonly PageEnd[];
  readonly kind: string;
  readonly label: string;
  /** The filter that shows this box alone, if there is one. */
  readonly filter?: string;
}

const isWorkload = ({ kind }: PageEnd): boolean => kind === 'instance' || kind === 'workload';

function boxOf(ends: readonly PageEnd[]): Box {
  const { name = '', namespace = '', kind: firstKind = '' } = ends[0] ?? {};
  const kind = ends.every((end) => end.kind === firstKind) ? firstKind : 'mixed';
  if (ends.length === 1) return { ends, kind, label: name, filter: name };
  if (kind === 'pods') return { ends, kind, label: `their own namespace (${grouped(ends.length)})` };
  const size = counted(ends.length, kind === 'instance' ? 'instance' : 'workload');
  const namespaces = new Set(ends.map((end) => end.namespace)).size;
  if (namespaces > 1) return { ends, kind, label: `${size} in ${counted(namespaces, 'namespace')}` };
  return { ends, kind, label: `${size} in ${namespace}`, filter: `${namespace}/` };
}

const compareBoxes = (a: Box, b: Box): number =>
  KIND_ORDER.indexOf(a.kind) - KIND_ORDER.indexOf(b.kind) || a.label.localeCompare(b.label, 'en', { numeric: true });

/**
 * The boxes of one column. If there are too many ends, workloads are grouped by namespace, or failing that by access.
 */
export function columnOf(links: readonly PageLink[], side: 'from' | 'to'): Box[] {
  const linksByEnd = groupBy(links, (link) => link[side]);
  const linksOf = (end: PageEnd): PageLink[] => linksByEnd.get(end) ?? [];
  const peerOf = (link: PageLink): PageEnd => (side === 'from' ? link.to : link.from);
  const byAccess = (end: PageEnd): unknown => {
    // Each instance admits its own namespace, so a fleet has as many such ends as it has namespaces.
    if (!isWorkload(end)) return linksOf(end).every((link) => peerOf(link).namespace === end.name) ? 'own' : end;
    const nameOf = (peer: PageEnd): string =>
      isWorkload(peer) ? peer.kind : peer.name === end.namespace ? 'own namespace' : peer.name;
    return [...new Set(linksOf(end).map((link) => `${nameOf(peerOf(link))} ${link.ports.text}`))].sort().join('\n');
  };
  let groups = groupBy<unknown, PageEnd>(linksByEnd.keys(), (end) => end);
  if (groups.size > MAX_BOXES) groups = groupBy(linksByEnd.keys(), (end) => (isWorkload(end) ? end.namespace : end));
  if (groups.size > MAX_BOXES) groups = groupBy(linksByEnd.keys(), byAccess);
  const boxes = [...groups.values()].map(boxOf);
  if (boxes.length <= MAX_BOXES) return boxes.sort(compareBoxes);
  const weightOf = ({ ends }: Box): number => ends.reduce((sum, end) => sum + linksOf(end).length, 0);
  boxes.sort((a, b) => weightOf(b) - weightOf(a));
  const others = boxes.splice(MAX_BOXES - 1).flatMap(({ ends }) => ends);
  return [...boxes.sort(compareBoxes), { ends: others, kind: 'mixed', label: counted(others.length, 'other') }];
}

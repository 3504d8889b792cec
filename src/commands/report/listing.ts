import { counted, paragraphs, shortSeries } from '../../data/findings/wording';
import { groupBy } from '../../data/groups';
import { cached } from '../../data/memoize';
import { DIRECTIONS } from '../../network/model';
import type { Network } from '../../network/network';
import { linkEnd, linksOf, type LinkEnd } from '../../query/links';
import type { AccessListing } from '../../query/listing';
import { caveatLines, linkTable, printable, type Paint } from './style';

const MAX_NAMED = 5;

/** A sentence for each direction in which some workloads are open. */
export function unisolatedSentences({ unisolated }: AccessListing): string[] {
  return DIRECTIONS.flatMap((direction) => {
    const names = unisolated.filter((each) => each.direction === direction).map(({ workload }) => workload);
    return names.length === 0 ? [] : `No policy isolates the ${direction} of ${shortSeries(names, MAX_NAMED)}.`;
  });
}

export function listingAsText(listing: AccessListing, network: Network, paint: Paint): string {
  const [inside, outside] = [linksOf(network, listing.connections), linksOf(network, listing.outside)];
  return paragraphs([
    [
      paint('bold', `Allowed among ${counted(listing.workloads.length, 'workload')} and addresses`),
      ...(inside.length > 0 ? linkTable(inside, paint) : ['  Nothing.']),
    ],
    outside.length > 0
      ? [paint('bold', 'Allowed with pods that are in no manifest'), ...linkTable(outside, paint)]
      : [],
    [...unisolatedSentences(listing).map(printable), ...caveatLines(listing.caveats, paint)],
  ]);
}

/** Mermaid refuses to draw more, unless it is configured to. */
const MERMAID_LIMITS = { edges: 500, characters: 50_000 } as const;

const SHAPES: Readonly<Record<LinkEnd['kind'], readonly [string, string]>> = {
  instance: ['[', ']'],
  workload: ['[', ']'],
  pods: ['(', ')'],
  addresses: ['{{', '}}'],
};

/** Whatever could end the label, or be taken for markup or a directive, becomes an entity. */
function label(text: string): string {
  return `"${printable(text).replace(/[^\w ./:,=()-]/gu, (character) => `#${character.codePointAt(0) ?? 0};`)}"`;
}

/** A flowchart with a box for each namespace. A dotted arrow has an end that is in no manifest. */
export function listingAsMermaid(listing: AccessListing, network: Network): { text: string; isDrawable: boolean } {
  const nodes = new Map<string, LinkEnd & { readonly id: string }>();
  const idOf = (end: LinkEnd): string => cached(nodes, end.name, () => ({ ...end, id: `n${nodes.size}` })).id;
  for (const name of listing.workloads) idOf(linkEnd(network, name));
  const edges = linksOf(network, [...listing.connections, ...listing.outside]).map(({ from, to, ports }) => {
    const arrow = from.kind === 'pods' || to.kind === 'pods' ? '-.->' : '-->';
    return `  ${idOf(from)} ${arrow}|${label(ports)}| ${idOf(to)}`;
  });
  const groups = groupBy(nodes.values(), ({ kind, namespace }) => (kind === 'pods' ? undefined : namespace));
  const boxes = [...groups].flatMap(([namespace, members], index) => {
    const lines = members.map(({ id, kind, name }) => `  ${id}${SHAPES[kind].join(label(name))}`);
    if (namespace === undefined) return lines;
    return [`  subgraph s${index}[${label(namespace)}]`, ...lines.map((line) => `  ${line}`), '  end'];
  });
  const text = `${['flowchart LR', ...boxes, ...edges].join('\n')}\n`;
  return { text, isDrawable: edges.length <= MERMAID_LIMITS.edges && text.length <= MERMAID_LIMITS.characters };
}

import {
  EVENT_ID,
  eventsToAst,
  FAILSAFE_SCHEMA,
  SCALAR_STYLE,
  visit,
  type Event,
  type Node,
  type ScalarNode,
} from 'js-yaml';
import type { Path, PathStep } from '../../../data/findings/place';

const QUOTED: readonly number[] = [SCALAR_STYLE.SINGLE_QUOTED, SCALAR_STYLE.DOUBLE_QUOTED];

/** Where the node that an event opens is written. Nothing for the other events. */
function startOf(event: Event): number | [] {
  if (event.type === EVENT_ID.SCALAR) return event.valueStart - (QUOTED.includes(event.style) ? 1 : 0);
  if (event.type === EVENT_ID.ALIAS) return event.anchorStart - 1;
  return 'start' in event ? event.start : [];
}

export function* scalarsBelow(node: Node | null, path: Path = []): Generator<[ScalarNode, Path]> {
  if (node?.kind === 'scalar') yield [node, path];
  if (node?.kind === 'sequence')
    for (const [index, item] of node.items.entries()) yield* scalarsBelow(item, [...path, index]);
  for (const { key, value } of node?.kind === 'mapping' ? node.items : []) {
    for (const part of [key, value]) yield* scalarsBelow(part, key.kind === 'scalar' ? [...path, key.value] : path);
  }
}

/** js-yaml's syntax tree of a file, with the offsets that its parser gave. */
export class YamlTree {
  readonly documents: readonly (Node | null)[];
  readonly offsets = new Map<Node, number>();
  private readonly aliased = new Map<Node | null, Node | undefined>();

  constructor(source: string, events: Event[]) {
    const documents = eventsToAst(events, { source, schema: FAILSAFE_SCHEMA });
    const starts = events.flatMap(startOf);
    const anchors = new Map<string, Node>();
    visit(documents, (node) => {
      this.offsets.set(node, starts[this.offsets.size] ?? -1);
      if (node.kind === 'alias') this.aliased.set(node, anchors.get(node.anchor));
      else if (node.anchor !== undefined) anchors.set(node.anchor, node);
    });
    this.documents = documents.map(({ contents }) => contents);
  }

  /** The offset of a path, or of as much of it as is written. */
  offsetOf(node: Node | null | undefined, [step, ...rest]: Path): number | undefined {
    const entry = node && step !== undefined ? this.entryOf(node, step) : undefined;
    if (!entry) return undefined;
    const offset = this.offsetOf(entry.value, rest) ?? this.offsets.get(entry.key) ?? -1;
    return offset < 0 ? undefined : offset;
  }

  private entryOf(written: Node, step: PathStep): { key: Node; value: Node } | undefined {
    const node = this.aliased.get(written) ?? written;
    const item = node.kind === 'sequence' && typeof step === 'number' ? node.items[step] : undefined;
    if (node.kind !== 'mapping') return item && { key: item, value: item };
    const named = (name: PathStep): typeof node.items =>
      node.items.filter(({ key }) => key.kind === 'scalar' && key.value === name);
    const merged = named('<<').flatMap(({ value }) => (value.kind === 'sequence' ? value.items : value));
    return merged.reduce((found, map) => found ?? this.entryOf(map, step), named(step)[0]);
  }
}

import {
  constructFromEvents,
  defineScalarTag,
  EVENT_ID,
  eventsToAst,
  FAILSAFE_SCHEMA,
  mergeTag,
  NOT_RESOLVED,
  nullCoreTag,
  parseEvents,
  SCALAR_STYLE,
  visit,
  YAMLException,
  type Event,
  type Node,
  type ScalarNode,
  type Schema,
  type TagDefinition,
} from 'js-yaml';
import { inputFinding, type Report } from '../../../data/findings/finding';
import type { Path, PathStep, Source } from '../../../data/findings/place';
import { LIMITS } from '../../../data/limits';
import { checkExpansion, expansionLimit, TOO_DEEP, TOO_LARGE } from './expansion';
import { readBoolean, readNumber, type PlainScalar } from './scalars';
import { lineIndex, ParseError, syntaxError, type ParsedDocument } from './text';

const NUMBER_STARTS = '0123456789+-.';

/** YAML as kubectl reads it. `onFinding` is called for each scalar that needs a finding. */
function kubectlSchema(onFinding: () => void): Schema {
  const tag = (name: string, firstCharacters: string, read: (text: string) => PlainScalar | undefined): TagDefinition =>
    defineScalarTag(`tag:yaml.org,2002:${name}`, {
      implicit: firstCharacters !== '',
      implicitFirstChars: firstCharacters.split(''),
      identify: () => false,
      resolve: (text) => {
        const scalar = read(text);
        if (scalar?.warning ?? scalar?.error) onFinding();
        return scalar?.value ?? NOT_RESOLVED;
      },
    });
  const scalars = [
    tag('bool', 'tTfFyYnNoO', readBoolean),
    tag('int', NUMBER_STARTS, readNumber),
    tag('float', '', readNumber),
  ];
  return FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag, scalars);
}

const FIXES: readonly (readonly [RegExp, string])[] = [
  [/duplicate/, 'One of the two would be lost. Remove one, or join them.'],
  [/\btabs?\b/, 'Indent with spaces.'],
  [/alias/, 'Define the anchor first, or quote a value that starts with *.'],
  [/\btag\b/, 'Quote a value that starts with !.'],
  [/complex keys/, 'If this is a {{ template }}, render it first; otherwise quote it.'],
  [/null byte/, 'If the file is UTF-16, save it as UTF-8. Otherwise remove the character.'],
  [/non-printable/, 'Remove the character, or escape it inside double quotes.'],
];

function explain({ reason, mark }: YAMLException, text: string): ParseError {
  // js-yaml gives no position for a map as a key, which is what a template's braces parse as.
  const template = reason.includes('complex keys') ? text.search(/(?<=^\s*|[:-] +)\{\{/m) : -1;
  const offset = template >= 0 ? template : (mark?.position ?? 0);
  const excess = reason.includes('maxDepth') ? TOO_DEEP : reason.includes('maxTotalMergeKeys') && TOO_LARGE;
  if (excess) return new ParseError(excess, lineIndex(text)(offset), 'limit-exceeded');
  if (reason === 'deficient indentation') {
    const message = `Line ${lineIndex(text)(offset).line} is inside a quote or a bracket that opens above it. Indent it further than the key of that value, or close the quote or bracket.`;
    return syntaxError(message, text, offset);
  }
  const fix =
    FIXES.find(([pattern]) => pattern.test(reason))?.[1] ??
    'Check the indentation and the quotes here and on the line above.';
  // The name of the tag or alias is left out, since it is often a password that starts with ! or *.
  return syntaxError(`This is not valid YAML: ${reason.replace(/ (!<|").*/, '')}. ${fix}`, text, offset);
}

/** A finding at such a path does not quote the value. */
const SENSITIVE_PATH = /(^|\.)(data|stringData)\.|(pass\w*|secret|token|key|\.value)$/i;
const AMBIGUOUS_SECRET =
  'This value is read as a number or a boolean, as kubectl reads it. Put it in quotes to keep it as text.';

/** Kubernetes documents a volume's file modes in octal, and that is how they are read. */
const FILE_MODE = /(\bdefaultMode|\bitems\.\d+\.mode): 0[0-7]{1,3}$/;

const eventsOf = (text: string): Event[] => parseEvents(text, { maxDepth: LIMITS.depth });

const QUOTED: readonly number[] = [SCALAR_STYLE.SINGLE_QUOTED, SCALAR_STYLE.DOUBLE_QUOTED];

/** Where the node that an event opens is written. Nothing for the other events. */
function startOf(event: Event): number | [] {
  if (event.type === EVENT_ID.SCALAR) return event.valueStart - (QUOTED.includes(event.style) ? 1 : 0);
  if (event.type === EVENT_ID.ALIAS) return event.anchorStart - 1;
  return 'start' in event ? event.start : [];
}

function* scalarsBelow(node: Node | null, path: Path = []): Generator<[ScalarNode, Path]> {
  if (node?.kind === 'scalar') yield [node, path];
  if (node?.kind === 'sequence')
    for (const [index, item] of node.items.entries()) yield* scalarsBelow(item, [...path, index]);
  for (const { key, value } of node?.kind === 'mapping' ? node.items : []) {
    for (const part of [key, value]) yield* scalarsBelow(part, key.kind === 'scalar' ? [...path, key.value] : path);
  }
}

/** js-yaml's syntax tree of a file, with the offsets that its parser gave. */
class YamlTree {
  readonly documents: readonly (Node | null)[];
  readonly offsets = new Map<Node, number>();
  private readonly aliased = new Map<Node | null, Node | undefined>();

  constructor(source: string) {
    const events = eventsOf(source);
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

/** Positions take a second pass, which is made on demand, since a clean file needs none. */
export function parseYaml(file: string, text: string, report: Report): ParsedDocument[] {
  const positionAt = lineIndex(text);
  let parsed: YamlTree | undefined;
  const tree = (): YamlTree => (parsed ??= new YamlTree(text));
  const sourceOf = (document: number): Source => ({
    file,
    locate: (path) => {
      const offset = tree().offsetOf(tree().documents[document], path);
      return offset === undefined ? undefined : positionAt(offset);
    },
  });

  function reportScalars({ source }: ParsedDocument, document: number): void {
    for (const [scalar, path] of scalarsBelow(tree().documents[document] ?? null)) {
      const written = scalar.style === SCALAR_STYLE.PLAIN && !scalar.tagged ? scalar.value : '';
      const { warning, error } = (NUMBER_STARTS.includes(written.charAt(0)) ? readNumber : readBoolean)(written) ?? {};
      const message = error ?? (warning && SENSITIVE_PATH.test(path.join('.')) ? AMBIGUOUS_SECRET : warning);
      if (message === undefined || FILE_MODE.test(`${path.join('.')}: ${written}`)) continue;
      const place = { source, path, position: positionAt(tree().offsets.get(scalar) ?? 0) };
      report(inputFinding(error === undefined ? 'ambiguous-value' : 'invalid-value', message, place));
    }
  }

  try {
    const events = eventsOf(text);
    let findings = 0;
    const documents = constructFromEvents(events, {
      source: text,
      schema: kubectlSchema(() => findings++),
      maxTotalMergeKeys: expansionLimit(events.length),
    }).map((value, document) => ({ value, source: sourceOf(document) }));
    if (events.some(({ type }) => type === EVENT_ID.ALIAS)) checkExpansion(documents, events.length);
    if (findings > 0) documents.forEach(reportScalars);
    return documents;
  } catch (error) {
    throw error instanceof YAMLException ? explain(error, text) : error;
  }
}

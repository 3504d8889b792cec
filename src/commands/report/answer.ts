import type * as Yaml from 'yaml';
import { SCRIPT_EXTENSION } from '../../config/load/files';
import { load } from '../../config/load/on-demand';
import { printTypeScript } from '../../config/print-typescript';
import { paragraphs, series, shortList } from '../../data/findings/wording';
import { isDoubt } from '../../network/caveats';
import { DIRECTIONS, type Direction } from '../../network/model';
import { Network } from '../../network/network';
import { connectionText, type Answer, type DraftAnswer, type SideAnswer } from '../../query/answer';
import { linksOf } from '../../query/links';
import { placeText, reasonText, type Reason } from '../../query/reasons';
import type { Remedy } from '../../query/remedy';
import type { Verdict } from '../../query/verdict';
import { printable, type Colour, type Paint } from './style';

const SHORT_LISTS: readonly unknown[] = ['from', 'to', 'ports'];

/** Text is quoted wherever YAML 1.1 or 1.2 would read it as something else. */
function asYaml(fields: object): string {
  const { Document, isScalar, isSeq, visit } = load('yaml') as typeof Yaml;
  const document = new Document(fields, { schema: 'yaml-1.1', compat: 'core', aliasDuplicateObjects: false });
  const isManifest = 'kind' in fields;
  visit(document, {
    Pair(_key, { key, value }) {
      if (!isManifest && isScalar(key) && isSeq(value) && SHORT_LISTS.includes(key.value)) value.flow = true;
    },
  });
  return document.toString({ lineWidth: 0 }).replace(/\[ (.*) \]$/gm, '[$1]');
}

/** A remedy as text to paste, in the syntax of the file that it goes into. */
function linesOf({ supplementalPolicy: entry, networkPolicy, hasList, file = '' }: Remedy): string {
  if (!entry) return asYaml(networkPolicy ?? {});
  if (SCRIPT_EXTENSION.test(file))
    return `${hasList ? printTypeScript(entry) : `supplementalPolicies: ${printTypeScript([entry])}`},\n`;
  if (!/\.json$/i.test(file)) return asYaml(hasList ? [entry] : { supplementalPolicies: [entry] });
  return hasList ? `${JSON.stringify(entry)},\n` : `"supplementalPolicies": [\n  ${JSON.stringify(entry)}\n],\n`;
}

export function withLines(answer: DraftAnswer): Answer {
  return { ...answer, remedies: answer.remedies.map((remedy) => ({ ...remedy, lines: linesOf(remedy) })) };
}

const MAX_OPEN_PARTS = 12;
const MAX_SIDES = 6;

const indented = (text: string): string[] => text.replace(/\n$/, '').replace(/^/gm, '  ').split('\n');

function sideLines({ direction, subject, extent, isolatedBy, allowedBy, deniedBy }: SideAnswer): string[] {
  const heading = `${direction === 'egress' ? 'Egress from' : 'Ingress to'} ${subject}`;
  const listing = (verb: string, reasons: readonly Reason[]): string[] =>
    reasons.length > 0 ? [`${heading} ${verb}:`, ...reasons.map((reason) => `  ${reasonText(reason)}`)] : [];
  if (deniedBy)
    return [
      ...listing(extent === 'none' ? 'is denied by' : 'is denied in part by', deniedBy),
      ...listing('is allowed in part by', allowedBy),
    ];
  if (isolatedBy.length + allowedBy.length === 0) return [`${heading} is open: no policy isolates it.`];
  if (extent === 'none') return [`${heading} blocks it: no rule of ${series(isolatedBy, 'or')} allows it.`];
  return listing(extent === 'all' ? 'is allowed by' : 'blocks some of it. The rest is allowed by', allowedBy);
}

/** The list is cut short, since a set of pods can have a side for each instance of a fleet. */
function directionLines({ sides }: DraftAnswer, direction: Direction): string[] {
  const blocks = sides.filter((side) => side.direction === direction).map((side) => sideLines(side).join('\n'));
  return shortList(blocks, MAX_SIDES, ', which --json lists');
}

function openLines({ extent, open }: DraftAnswer): string[] {
  if (extent !== 'some') return [];
  const lines = linksOf(new Network({}), open).map(({ from, to, ports }) => `  ${from.name} -> ${to.name} on ${ports}`);
  return ['Allowed are only:', ...shortList(lines, MAX_OPEN_PARTS)];
}

function remedyBlocks(remedy: Remedy): string[][] {
  const { direction, subject, supplementalPolicy, networkPolicy } = remedy;
  const lines = linesOf(remedy);
  if (!supplementalPolicy) return [[`To allow the ${direction}, add this manifest:`, ...indented(lines)]];
  const where = `${remedy.hasList ? 'the supplementalPolicies of ' : ''}${subject} in ${placeText(remedy) ?? 'the config'}`;
  return [
    [`To allow the ${direction}, add this to ${where}:`, ...indented(lines)],
    networkPolicy ? ['Or, without a config, add this manifest:', ...indented(asYaml(networkPolicy))] : [],
  ];
}

/** An answer as plain text. Its first line is the verdict and the connection. */
export function answerText(answer: DraftAnswer, { withRemedies = true } = {}): string {
  return paragraphs([
    [`${answer.verdict}: ${connectionText(answer)}`],
    answer.caveats.filter(isDoubt).map(({ message }) => message),
    openLines(answer),
    [
      ...(answer.verdict === 'undecided' && answer.sides.length > 0 ? ['Leaving that aside:'] : []),
      ...DIRECTIONS.toReversed().flatMap((direction) => directionLines(answer, direction)),
    ],
    [
      ...answer.notes.map((note) => `Note: ${note}`),
      ...answer.caveats.filter((caveat) => !isDoubt(caveat)).map(({ message }) => `Caveat: ${message}`),
    ],
    ...(withRemedies ? answer.remedies.flatMap(remedyBlocks) : []),
  ]);
}

const COLOURS: Readonly<Record<Verdict, Colour>> = {
  allowed: 'green',
  'partly allowed': 'yellow',
  denied: 'red',
  undecided: 'yellow',
};

/** The answer of `reach`, for a terminal. */
export function answerAsText(answer: Answer, paint: Paint): string {
  const { verdict } = answer;
  const text = answerText(answer).split('\n').map(printable).join('\n');
  return paint(COLOURS[verdict], verdict) + text.slice(verdict.length);
}

import { paragraphs, series, shortList } from '../data/findings/wording';
import { DIRECTIONS, type Direction } from '../network/model';
import { Network } from '../network/network';
import type { Answer, Extent, SideAnswer, Verdict } from './answer';
import { linksOf } from './links';
import { placeText, type Reason } from './reasons';
import type { Remedy } from './remedy';
import { asYaml } from './snippet';

export const VERDICTS: Readonly<Record<Extent, string>> = { all: 'allowed', some: 'partly allowed', none: 'denied' };

const MAX_OPEN_PARTS = 12;
const MAX_SIDES = 6;

const indented = (text: string): string[] => text.replace(/\n$/, '').replace(/^/gm, '  ').split('\n');

/** `portal -> agents/support on gateway (18790)`. */
export function connectionText({ from, to, port, podPorts }: Verdict): string {
  return `${from} -> ${to} on ${port}${port.toUpperCase() === podPorts.toUpperCase() ? '' : ` (pod port ${podPorts})`}`;
}

/** `agents/support.portal ingress[0], from supplementalPolicies[portal].ingress[0] (openclaw.config.ts:76)`. */
export function reasonText(reason: Reason): string {
  const { policy, rule, field, operatorVersion } = reason;
  const place = placeText(reason);
  return [
    `${policy} ${rule}`,
    operatorVersion === undefined ? '' : `, which operator ${operatorVersion} makes`,
    field === undefined ? '' : `, from ${field}`,
    place === undefined ? '' : ` (${place})`,
  ].join('');
}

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

/** A set of pods can have a side for each instance of a fleet. */
function directionLines({ sides }: Answer, direction: Direction): string[] {
  const blocks = sides.filter((side) => side.direction === direction).map((side) => sideLines(side).join('\n'));
  return shortList(blocks, MAX_SIDES, ', which --json lists');
}

function openLines({ extent, open }: Answer): string[] {
  if (extent !== 'some') return [];
  const lines = linksOf(new Network({}), open).map(({ from, to, ports }) => `  ${from.name} -> ${to.name} on ${ports}`);
  return ['Allowed are only:', ...shortList(lines, MAX_OPEN_PARTS)];
}

function remedyBlocks(remedy: Remedy): string[][] {
  const { direction, subject, supplementalPolicy, networkPolicy, lines } = remedy;
  if (!supplementalPolicy) return [[`To allow the ${direction}, add this manifest:`, ...indented(lines)]];
  const where = placeText(remedy);
  return [
    [
      `To allow the ${direction}, add this to ${remedy.hasList ? 'the supplementalPolicies of ' : ''}${subject} in ${where ?? 'the config'}:`,
      ...indented(lines),
    ],
    networkPolicy ? ['Or, without a config, add this manifest:', ...indented(asYaml(networkPolicy))] : [],
  ];
}

/** An answer as plain text. Its first line is the verdict and the connection. */
export function answerText(answer: Answer, { withRemedies = true } = {}): string {
  return paragraphs([
    [`${VERDICTS[answer.extent]}: ${connectionText(answer)}`],
    openLines(answer),
    DIRECTIONS.toReversed().flatMap((direction) => directionLines(answer, direction)),
    [...answer.notes.map((note) => `Note: ${note}`), ...answer.caveats.map(({ message }) => `Caveat: ${message}`)],
    ...(withRemedies ? answer.remedies.flatMap(remedyBlocks) : []),
  ]);
}

import type { Finding } from '../../data/findings/finding';
import { grouped, paragraphs, shortSeries } from '../../data/findings/wording';
import { groupBy } from '../../data/groups';
import type { Review } from '../../plan/plan';
import type { Link } from '../../query/links';
import { effectTally, foldedEffects, legendOf, sectionsOf, summaryOf } from './diff';
import { location, tally } from './findings';
import { printable } from './style';

/** GitHub takes 65,536 characters in a comment. This leaves room for a heading of the user's own. */
const MAX_LENGTH = 60_000;
const MAX_ROWS = 100;
const MAX_NAMES_IN_CELL = 3;
const CUT_SHORT = '\n\nCut short. Run the diff command for all of it.\n';

const prose = (text: string): string =>
  printable(text).replace(/[\\`*_[\]<>&|~#@$!]/g, (character) => `&#${character.charCodeAt(0)};`);

/**
 * Markdown has no escapes in a code span, so text that could end the span or its table cell goes in a `code` element.
 */
const code = (text: string): string =>
  /[`|\\<]/.test(printable(text)) ? `<code>${prose(text)}</code>` : `\`${text}\``;

function bounded(lines: readonly string[], max: number): string[] {
  if (lines.length <= max) return [...lines];
  return [...lines.slice(0, max), '', `And ${grouped(lines.length - max)} more. Run the diff command for all of them.`];
}

const cell = (names: readonly string[]): string => shortSeries([...new Set(names)].map(code), MAX_NAMES_IN_CELL);

/**
 * Groups the links that share an end and their ports. Large groups come last, so that they cannot hide an unusual
 * change.
 */
function folded(links: readonly Link[]): Link[][] {
  const keysOf = ({ from, to, ports }: Link): [string, string] => [
    `from ${from.name} ${ports}`,
    `to ${to.name} ${ports}`,
  ];
  const sizes = groupBy(links.flatMap(keysOf), (key) => key);
  const sizeOf = (key: string): number => sizes.get(key)?.length ?? 0;
  const groups = groupBy(links, (link) => keysOf(link).reduce((a, b) => (sizeOf(a) < sizeOf(b) ? b : a)));
  return [...groups.values()].sort((a, b) => a.length - b.length);
}

function linkTable(links: readonly Link[], maxRows: number): string[] {
  const rows = (links.length > maxRows ? folded(links) : links.map((link) => [link])).map((group) => {
    const cells = [group.map(({ from }) => from.name), group.map(({ to }) => to.name), group.map(({ ports }) => ports)];
    return `| ${cells.map(cell).join(' | ')} |`;
  });
  return ['| From | To | Ports |', '| --- | --- | --- |', ...bounded(rows, maxRows)];
}

const listItem = ([name, detail]: readonly [string, string]): string => `- ${code(name)}: ${prose(detail)}`;

function environmentSection(result: Review, maxRows: number): string[][] {
  const { environment, changes, effects = [] } = result;
  const where = environment === undefined ? '' : ` in ${code(environment)}`;
  const rows = foldedEffects(effects).map(
    ({ kind, objects, message }) => `| ${kind} | ${cell(objects)} | ${prose(message)} |`,
  );
  const bold = (...sentences: string[]): string[] => [`**${sentences.join(' ')}**`];
  const effectSection = [
    [`### Effects${where}`],
    bold(...effectTally(result)),
    ['| Kind | Object | Effect |', '| --- | --- | --- |', ...bounded(rows, maxRows)],
  ];
  return [
    ...(rows.length > 0 ? effectSection : []),
    [`### Network access${where}`],
    bold(summaryOf(result)),
    rows.length > 0 ? [] : effectTally(result),
    ...sectionsOf(result).flatMap((section) => [
      [`#### ${section.colour === 'red' ? '⚠️ ' : ''}${section.title}`],
      'links' in section ? linkTable(section.links, maxRows) : bounded(section.items.map(listItem), maxRows),
    ]),
    ...[...legendOf(result), ...changes.caveats.map(({ message }) => message)].map((text) => [`> ${prose(text)}`]),
  ];
}

const cutShort = (text: string): string =>
  text.slice(0, text.lastIndexOf('\n', MAX_LENGTH - CUT_SHORT.length)) + CUT_SHORT;

/** For a pull request. Lists are shortened until it fits in a comment; the counts are always whole. */
export function diffAsMarkdown(results: readonly Review[], maxRows = MAX_ROWS): string {
  const text = paragraphs(results.flatMap((result) => environmentSection(result, maxRows)));
  if (text.length <= MAX_LENGTH) return text;
  if (maxRows > 0) return diffAsMarkdown(results, Math.floor(maxRows / 2));
  return cutShort(text);
}

/** In place of a diff, when the input has errors. */
export function findingsAsMarkdown(findings: readonly Finding[]): string {
  const items = findings.map((finding) => {
    const place = location(finding);
    return `- **${finding.severity}** ${code(finding.rule)}${place && ` at ${code(place)}`}: ${prose(finding.message)}`;
  });
  const text = paragraphs([
    ['### Network access'],
    [`**Not compared: the manifests have ${tally(findings)}.**`],
    bounded(items, MAX_ROWS),
  ]);
  return text.length <= MAX_LENGTH ? text : cutShort(text);
}

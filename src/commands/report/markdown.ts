import type { Finding } from '../../data/findings/finding';
import { grouped, paragraphs, series, shortList, shortSeries } from '../../data/findings/wording';
import { hasChanged } from '../../plan/access';
import type { Review } from '../../plan/plan';
import type { Link } from '../../query/links';
import { effectTally, headline, legendOf, MAX_OBJECTS_TO_NAME, sectionsOf, summaryOf, worstFirst } from './diff';
import { effectRows, itemRows, linkRows, type EffectRow, type Item } from './diff-rows';
import { location, tally } from './findings';
import { printable } from './style';

// A diff, laid out for a pull request.

/** GitHub takes 65,536 characters in a comment. This leaves room for a heading of the user's own. */
const MAX_LENGTH = 60_000;
const MAX_ROWS = 100;
const CUT_SHORT = '\n\nCut short. Run the diff command for all of it.\n';

const prose = (text: string): string =>
  printable(text).replace(/[\\`*_[\]<>&|~#@$!]/g, (character) => `&#${character.charCodeAt(0)};`);

/** A code span has no escapes, so text that could end it or its table cell goes in a `code` element. */
const code = (text: string): string =>
  /[`|\\<]/.test(printable(text)) ? `<code>${prose(text)}</code>` : `\`${text}\``;

function bounded(lines: readonly string[], max: number): string[] {
  if (lines.length <= max) return [...lines];
  return [...lines.slice(0, max), '', `And ${grouped(lines.length - max)} more. Run the diff command for all of them.`];
}

const unfolding = (summary: string, content: string): string =>
  `<details><summary>${summary}</summary>${content}</details>`;

/** A longer name, such as a selector, would squeeze the other columns, since it has no place to wrap. */
const MAX_NAME_LENGTH = 70;

const name = (text: string): string =>
  text.length > MAX_NAME_LENGTH ? unfolding(`${prose(text.slice(0, MAX_NAME_LENGTH / 2))}...`, code(text)) : code(text);

/** Lays out one comment, with up to `maxRows` rows in a table, and `maxFolded` entries behind a fold. */
class Comment {
  /** The long lists of names that are given already. A wave's agents are in several rows, and are listed once. */
  private readonly listed = new Set<string>();

  constructor(
    private readonly maxRows: number,
    private readonly maxFolded: number,
  ) {}

  sectionsOf(result: Review, effects: readonly EffectRow[]): string[][] {
    const { environment, changes } = result;
    const where = environment === undefined ? '' : ` in ${code(environment)}`;
    const rows = effects.map((row) => [row.kind, this.names(row.objects), prose(row.message) + this.details(row)]);
    const effectSection = [
      [`### Effects${where}`],
      bold(effectTally(result, effects).join(' ')),
      this.table(['Kind', 'Object', 'Effect'], rows),
    ];
    return [
      ...(rows.length > 0 ? effectSection : []),
      [`### Network access${where}`],
      bold(summaryOf(result)),
      rows.length > 0 ? [] : effectTally(result, effects),
      ...sectionsOf(result).flatMap((section) => [
        [`#### ${section.colour === 'red' ? '⚠️ ' : ''}${section.title}`],
        'links' in section ? this.links(section.links) : this.items(section.items),
      ]),
      ...[...legendOf(result), ...changes.caveats.map(({ message }) => message)].map((text) => [`> ${prose(text)}`]),
    ];
  }

  private table(heading: readonly string[], rows: readonly (readonly string[])[]): string[] {
    const line = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;
    return [line(heading), line(heading.map(() => '---')), ...bounded(rows.map(line), this.maxRows)];
  }

  private links(links: readonly Link[]): string[] {
    const rows = linkRows(links, this.maxRows).map(({ from, to, ports }) => [
      this.names(from),
      this.names(to),
      code(ports),
    ]);
    return this.table(['From', 'To', 'Ports'], rows);
  }

  private items(items: readonly Item[]): string[] {
    const lines = itemRows(items).map(([workloads, detail]) =>
      workloads.length > 1
        ? `- ${prose(detail)}: ${this.names(workloads)}`
        : `- ${code(workloads.join())}: ${prose(detail)}`,
    );
    return bounded(lines, this.maxRows);
  }

  private names(all: readonly string[]): string {
    if (all.length <= MAX_OBJECTS_TO_NAME + 1) return series(all.map(name), 'and');
    const [summary, key] = [shortSeries(all.map(code), MAX_OBJECTS_TO_NAME), all.join()];
    if (this.maxFolded === 0) return summary;
    if (this.listed.has(key)) return `${summary}, as above`;
    this.listed.add(key);
    return unfolding(summary, shortSeries(all.map(code), this.maxFolded));
  }

  private details({ details }: EffectRow): string {
    if (details.length === 0 || this.maxFolded === 0) return '';
    const lines = shortList(
      details.map((line) => `<code>${prose(line)}</code>`),
      Math.min(this.maxFolded, this.maxRows),
    );
    return ` ${unfolding('Show', lines.join('<br>'))}`;
  }
}

const bold = (text: string): string[] => [`**${text}**`];

const fitted = (text: string): string =>
  text.length <= MAX_LENGTH ? text : text.slice(0, text.lastIndexOf('\n', MAX_LENGTH - CUT_SHORT.length)) + CUT_SHORT;

/** Each limit in turn, until the text fits: the folds are shortened first, and then the tables. */
const LIMITS: readonly (readonly [maxRows: number, maxFolded: number])[] = [
  ...[Infinity, 1000, 250, 50, 10].map((maxFolded) => [MAX_ROWS, maxFolded] as const),
  ...[MAX_ROWS, 50, 25, 10, 3, 0].map((maxRows) => [maxRows, 0] as const),
];

/** The first line tells the worst of it. The counts are always whole. */
export function diffAsMarkdown(results: readonly Review[]): string {
  const reviews = worstFirst(results).map((review) => [review, effectRows(review.effects ?? [])] as const);
  const first = reviews.slice(0, 1).filter(([review, rows]) => rows.length > 0 || hasChanged(review));
  let text = '';
  for (const [maxRows, maxFolded] of LIMITS) {
    const comment = new Comment(maxRows, maxFolded);
    text = paragraphs([
      ...first.map((each) => bold(prose(headline(...each)))),
      ...reviews.flatMap((each) => comment.sectionsOf(...each)),
    ]);
    if (text.length <= MAX_LENGTH) break;
  }
  return fitted(text);
}

/** In place of a diff, when the input has errors. */
export function findingsAsMarkdown(findings: readonly Finding[]): string {
  const items = findings.map((finding) => {
    const place = location(finding);
    return `- **${finding.severity}** ${code(finding.rule)}${place && ` at ${code(place)}`}: ${prose(finding.message)}`;
  });
  const verdict = `**Not compared: the manifests have ${tally(findings)}.**`;
  return fitted(paragraphs([['### Network access'], [verdict], bounded(items, MAX_ROWS)]));
}

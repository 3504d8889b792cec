import type { Finding } from '../../data/findings/finding';
import { counted, grouped, paragraphs, shortSeries } from '../../data/findings/wording';
import { distinct, groupBy } from '../../data/groups';
import type { WorkloadChange } from '../../network/diff/diff';
import { hasChanged, type EnvironmentChanges } from '../../plan/access';
import { onlyIf, type Effect, type EffectKind } from '../../plan/effect';
import type { Review } from '../../plan/plan';
import { OTHER_PODS, type Link } from '../../query/links';
import { location, tally } from './findings';
import { caveatLines, linkTable, printable, type Colour, type Paint } from './style';

// What a diff says, laid out for a terminal and for a pull request.

type Item = readonly [workload: string, detail: string];

/** One part of the change in access: a table of connections, or a list about workloads. Red is for a warning. */
type Section = { readonly title: string; readonly colour: Colour } & (
  { readonly links: readonly Link[] } | { readonly items: readonly Item[] }
);

const OPENED = {
  ingress: 'no policy isolates its ingress any more, so anyone can reach it on any port',
  egress: 'no policy isolates its egress any more, so it can reach anything on any port',
} as const;

const isInstance = (change: WorkloadChange): boolean => change.protected !== undefined;

function fateOf(instance: WorkloadChange, isAbandoned: boolean): string {
  if (!instance.protected) return 'it is not protected from pruning, so a sync that prunes deletes it';
  return isAbandoned
    ? 'it is protected from pruning, so its access is lost only when someone deletes it'
    : 'it is protected from pruning, so it keeps running in the cluster, with the access of its base policy, until someone deletes it';
}

/** The sections that have any entry, with the access gained first. */
function sectionsOf({ changes, links, isAbandoned }: EnvironmentChanges): Section[] {
  const { lostIsolation, gainedIsolation, added, removed } = changes;
  const opened = lostIsolation.map(({ workload, direction }): Item => [workload, OPENED[direction]]);
  const fates = removed.filter(isInstance).map((each): Item => [each.workload, fateOf(each, isAbandoned)]);
  const others = removed.filter((each) => !isInstance(each));
  const sections: Section[] = [
    { title: 'Gained', colour: 'yellow', links: links.gained },
    { title: 'Lost isolation', colour: 'red', items: opened },
    { title: 'Removed instances', colour: 'red', items: fates },
    { title: 'Removed workloads', colour: 'cyan', items: others.map(({ workload, kind }) => [workload, kind]) },
    { title: 'Added', colour: 'cyan', items: added.map(({ workload, kind }) => [workload, kind]) },
    { title: 'Newly isolated', colour: 'cyan', items: gainedIsolation.map((each) => [each.workload, each.direction]) },
    { title: 'Lost', colour: 'cyan', links: links.lost },
  ];
  return sections.filter((section) => ('links' in section ? section.links : section.items).length > 0);
}

/** `2 connections gained, 0 lost, 1 instance removed.` */
function summaryOf(result: Review): string {
  if (!hasChanged(result)) return result.effects?.length ? 'Network access is the same.' : 'No change in access.';
  const { changes, links } = result;
  const opened = new Set(changes.lostIsolation.map(({ workload }) => workload)).size;
  const removed = changes.removed.filter(isInstance).length;
  const parts = [
    `${counted(links.gained.length, 'connection')} gained`,
    counted(links.lost.length, 'lost', 'lost'),
    ...onlyIf(opened > 0, `${counted(opened, 'workload')} no longer isolated`),
    ...onlyIf(removed > 0, `${counted(removed, 'instance')} removed`),
    ...onlyIf(changes.caveats.length > 0, counted(changes.caveats.length, 'caveat')),
  ];
  return `${parts.join(', ')}.`;
}

/** What the short forms of a set of pods mean, where they occur. */
function legendOf({ links }: EnvironmentChanges): string[] {
  const ends = [...links.gained, ...links.lost].flatMap(({ from, to }) => [from, to]);
  const occurs = (test: (name: string) => boolean): boolean =>
    ends.some(({ kind, name }) => kind === 'pods' && test(name));
  const legend = [];
  if (occurs((name) => name.startsWith('*'))) legend.push('An asterisk stands for pods in any namespace.');
  if (occurs((name) => name.endsWith(OTHER_PODS)))
    legend.push(`${OTHER_PODS} stands for several selectors that each leave some pods out. --json lists them.`);
  return legend;
}

const MAX_OBJECTS_TO_NAME = 3;

/** One effect on any number of objects. */
interface EffectGroup extends Pick<Effect, 'kind' | 'message'> {
  readonly objects: readonly string[];
}

/** The message with NAME in place of the object's own name, as in `NAME-data`. */
function generalised({ object, message }: Effect): string {
  const name = object.slice(object.indexOf('/') + 1);
  return message.replace(/[a-z\d][a-z\d-]*/gi, (word) =>
    word === name || word.startsWith(`${name}-`) ? `NAME${word.slice(name.length)}` : word,
  );
}

/** Groups the effects with the same message. Large groups come last, so that they cannot hide an unusual change. */
function foldedEffects(effects: readonly Effect[]): EffectGroup[] {
  return [...groupBy(effects, ({ kind }) => kind)].flatMap(([kind, all]) => {
    const [same, alike] = [groupBy(all, ({ message }) => message), groupBy(all, generalised)];
    const wording = (effect: Effect): string => {
      const general = generalised(effect);
      return (alike.get(general)?.length ?? 0) > (same.get(effect.message)?.length ?? 0) ? general : effect.message;
    };
    return [...groupBy(all, wording)]
      .map(([message, group]) => ({ kind, message, objects: group.map(({ object }) => object) }))
      .sort((a, b) => a.objects.length - b.objects.length);
  });
}

/** `3 effects.`, and `Nothing restarts.` if something has changed and no pod restarts. */
function effectTally(review: Review): string[] {
  const { effects } = review;
  if (!effects || (effects.length === 0 && !hasChanged(review))) return [];
  return [
    ...(effects.length > 0 ? [`${counted(effects.length, 'effect')}.`] : []),
    ...(effects.some(({ kind }) => kind === 'restart') ? [] : ['Nothing restarts.']),
  ];
}

const COLOURS: Readonly<Record<EffectKind, Colour>> = {
  data: 'red',
  privilege: 'red',
  rbac: 'red',
  exposure: 'yellow',
  secret: 'yellow',
  agent: 'yellow',
  waiver: 'yellow',
  image: 'cyan',
  restart: 'cyan',
  other: 'cyan',
};

function effectLines(effects: readonly Effect[], paint: Paint): string[] {
  const lines = foldedEffects(effects).map(({ kind, objects, message }) => {
    const text = printable(`${shortSeries(objects, MAX_OBJECTS_TO_NAME)}: ${message}`);
    return `  ${paint(COLOURS[kind], kind.padEnd('privilege'.length))}  ${text}`;
  });
  return lines.length > 0 ? [paint('yellow', 'Effects'), ...lines] : [];
}

export function diffAsText(results: readonly Review[], paint: Paint): string {
  return paragraphs(
    results.flatMap((result) => {
      const { environment, changes, effects = [] } = result;
      const summary = [summaryOf(result), ...effectTally(result)].join(' ');
      return [
        [paint('bold', printable(`${environment === undefined ? '' : `${environment}: `}${summary}`))],
        effectLines(effects, paint),
        ...sectionsOf(result).map((section) => [
          paint(section.colour, section.title),
          ...('links' in section
            ? linkTable(section.links, paint)
            : section.items.map(([name, detail]) => printable(`  ${name}: ${detail}`))),
        ]),
        [...legendOf(result), ...caveatLines(changes.caveats, paint)],
      ];
    }),
  );
}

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

const cell = (names: readonly string[]): string => shortSeries(distinct(names).map(code), MAX_OBJECTS_TO_NAME);

/** Groups the links that share an end and their ports. As with effects, large groups come last. */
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

function markdownTable(links: readonly Link[], maxRows: number): string[] {
  const rows = (links.length > maxRows ? folded(links) : links.map((link) => [link])).map((group) => {
    const cells = [group.map(({ from }) => from.name), group.map(({ to }) => to.name), group.map(({ ports }) => ports)];
    return `| ${cells.map(cell).join(' | ')} |`;
  });
  return ['| From | To | Ports |', '| --- | --- | --- |', ...bounded(rows, maxRows)];
}

const listItem = ([name, detail]: Item): string => `- ${code(name)}: ${prose(detail)}`;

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
      'links' in section ? markdownTable(section.links, maxRows) : bounded(section.items.map(listItem), maxRows),
    ]),
    ...[...legendOf(result), ...changes.caveats.map(({ message }) => message)].map((text) => [`> ${prose(text)}`]),
  ];
}

const fitted = (text: string): string =>
  text.length <= MAX_LENGTH ? text : text.slice(0, text.lastIndexOf('\n', MAX_LENGTH - CUT_SHORT.length)) + CUT_SHORT;

/** For a pull request. Lists are shortened until it fits in a comment; the counts are always whole. */
export function diffAsMarkdown(results: readonly Review[], maxRows = MAX_ROWS): string {
  const text = paragraphs(results.flatMap((result) => environmentSection(result, maxRows)));
  return text.length > MAX_LENGTH && maxRows > 0 ? diffAsMarkdown(results, Math.floor(maxRows / 2)) : fitted(text);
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

import { counted, paragraphs, shortSeries } from '../../data/findings/wording';
import { groupBy } from '../../data/groups';
import type { WorkloadChange } from '../../network/diff/diff';
import { hasChanged, type EnvironmentChanges } from '../../plan/access';
import type { Effect, EffectKind } from '../../plan/effect';
import type { Review } from '../../plan/plan';
import { OTHER_PODS, type Link } from '../../query/links';
import { caveatLines, linkTable, printable, type Colour, type Paint } from './style';

// What a diff says, and its form for a terminal. diff-markdown.ts lays out the same parts for a pull request.

/** One part of the change in access: a table of connections, or a list about workloads. Red is for a warning. */
type Section = { readonly title: string; readonly colour: Colour } & (
  { readonly links: readonly Link[] } | { readonly items: readonly (readonly [workload: string, detail: string])[] }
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
export function sectionsOf({ changes, links, isAbandoned }: EnvironmentChanges): Section[] {
  const { lostIsolation, gainedIsolation, added, removed } = changes;
  const [instances, others] = [removed.filter(isInstance), removed.filter((each) => !isInstance(each))];
  const sections: Section[] = [
    { title: 'Gained', colour: 'yellow', links: links.gained },
    {
      title: 'Lost isolation',
      colour: 'red',
      items: lostIsolation.map((each) => [each.workload, OPENED[each.direction]]),
    },
    {
      title: 'Removed instances',
      colour: 'red',
      items: instances.map((each) => [each.workload, fateOf(each, isAbandoned)]),
    },
    { title: 'Removed workloads', colour: 'cyan', items: others.map(({ workload, kind }) => [workload, kind]) },
    { title: 'Added', colour: 'cyan', items: added.map(({ workload, kind }) => [workload, kind]) },
    { title: 'Newly isolated', colour: 'cyan', items: gainedIsolation.map((each) => [each.workload, each.direction]) },
    { title: 'Lost', colour: 'cyan', links: links.lost },
  ];
  return sections.filter((section) => ('links' in section ? section.links : section.items).length > 0);
}

/** `2 connections gained, 0 lost, 1 instance removed.` */
export function summaryOf(result: Review): string {
  if (!hasChanged(result)) return result.effects?.length ? 'Network access is the same.' : 'No change in access.';
  const { changes, links } = result;
  const opened = new Set(changes.lostIsolation.map(({ workload }) => workload)).size;
  const removed = changes.removed.filter(isInstance).length;
  const parts = [
    `${counted(links.gained.length, 'connection')} gained`,
    counted(links.lost.length, 'lost', 'lost'),
    ...(opened > 0 ? [`${counted(opened, 'workload')} no longer isolated`] : []),
    ...(removed > 0 ? [`${counted(removed, 'instance')} removed`] : []),
    ...(changes.caveats.length > 0 ? [counted(changes.caveats.length, 'caveat')] : []),
  ];
  return `${parts.join(', ')}.`;
}

/** What the short forms of a set of pods mean, where they occur. */
export function legendOf({ links }: EnvironmentChanges): string[] {
  const pods = [...links.gained, ...links.lost]
    .flatMap(({ from, to }) => [from, to])
    .filter(({ kind }) => kind === 'pods');
  return [
    ...(pods.some(({ name }) => name.startsWith('*')) ? ['An asterisk stands for pods in any namespace.'] : []),
    ...(pods.some(({ name }) => name.endsWith(OTHER_PODS))
      ? [`${OTHER_PODS} stands for several selectors that each leave some pods out. --json lists them.`]
      : []),
  ];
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
export function foldedEffects(effects: readonly Effect[]): EffectGroup[] {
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
export function effectTally(review: Review): string[] {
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

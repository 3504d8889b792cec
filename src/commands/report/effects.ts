import { counted, shortSeries } from '../../data/findings/wording';
import { groupBy } from '../../data/groups';
import type { Effect, EffectKind } from '../../plan/effect';
import type { Review } from '../../plan/effects';
import { hasChanged } from '../../query/changes';
import { printable, type Colour, type Paint } from './style';

const MAX_OBJECTS_TO_NAME = 3;

/** One effect on any number of objects. */
export interface EffectGroup extends Omit<Effect, 'object'> {
  readonly objects: readonly string[];
}

/** With NAME for the object's own name, as in `NAME-data`. */
function generalised({ object, message }: Effect): string {
  const name = object.slice(object.indexOf('/') + 1);
  return message.replace(/[a-z\d][a-z\d-]*/gi, (word) =>
    word === name || word.startsWith(`${name}-`) ? `NAME${word.slice(name.length)}` : word,
  );
}

/** A change to a whole fleet becomes one line. It comes last of its kind, so that it cannot push an odd one out of sight. */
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

/** `3 effects.`, and that nothing restarts, where a change might be thought to. */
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
};

export function effectLines(effects: readonly Effect[], paint: Paint): string[] {
  const lines = foldedEffects(effects).map(({ kind, objects, message }) => {
    const text = printable(`${shortSeries(objects, MAX_OBJECTS_TO_NAME)}: ${message}`);
    return `  ${paint(COLOURS[kind], kind.padEnd('privilege'.length))}  ${text}`;
  });
  return lines.length > 0 ? [paint('yellow', 'Effects'), ...lines] : [];
}

import { formatPath } from '../data/findings/place';
import { oncePer } from '../data/memoize';
import { compareText } from '../data/values';
import type { KubeObject } from '../kube/object';
import { identityOf } from '../network/model';
import { idOf } from '../query/cluster';
import { accessChanges, type EnvironmentChanges } from './access';
import { ADMISSION } from './admission';
import { APPLICATIONS, NOT_PRUNED } from './applications';
import { changeBetween, changedPaths, type Change, type EffectReader, type Render } from './change';
import { DATA } from './data';
import { EFFECT_KINDS, type DraftEffect, type Effect, type EffectKind } from './effect';
import { EXPOSURE } from './exposure';
import { IMAGES } from './image';
import { PRIVILEGE } from './privilege';
import { RBAC } from './rbac';
import { REMOVALS } from './removals';
import { RESTARTS } from './restart';
import { SECRETS } from './secret';
import { SECRET_SOURCES } from './secret-sources';
import { UNAPPLIED } from './unapplied';
import { WAIVERS } from './waiver';

const READERS = [
  REMOVALS,
  DATA,
  PRIVILEGE,
  ADMISSION,
  APPLICATIONS,
  RBAC,
  EXPOSURE,
  SECRET_SOURCES,
  SECRETS,
  WAIVERS,
  IMAGES,
  RESTARTS,
  UNAPPLIED,
  NOT_PRUNED,
];

/** An effect, with what a finding needs to lead to the user's line. */
export interface PlannedEffect {
  readonly effect: Effect;
  readonly draft: DraftEffect;
}

/** What applying one render over another does. Each part is worked out when it is asked for. */
export interface Plan extends Change {
  readonly access: () => EnvironmentChanges;
  /** All that it does other than to network access, most dangerous first. */
  readonly effects: (kinds?: readonly EffectKind[]) => PlannedEffect[];
}

/** A plan as `diff` shows it. */
export interface Review extends EnvironmentChanges {
  /** Left out where only access was compared. */
  readonly effects?: readonly Effect[];
}

export function plan(before: Render, after: Render): Plan {
  const change = changeBetween(before, after);
  const argocdBefore = new Map(change.previous.argocd.map((object) => [identityOf(object), object]));
  const changedFields = oncePer((object: KubeObject) =>
    changedPaths(change.before.counterpart(object) ?? argocdBefore.get(identityOf(object)), object).map(formatPath),
  );
  const effectOf = (draft: DraftEffect, { id, kind, fields }: EffectReader): Effect => {
    const { about, message, paths } = draft;
    const isObject = typeof about !== 'string';
    const read = isObject && fields && !paths ? changedFields(about).filter((path) => fields.test(path)) : [];
    const object = isObject ? idOf(about) : about;
    return { id: draft.id ?? id, kind, object, message, paths: paths?.map(formatPath) ?? read };
  };
  const ofKind = (kind: EffectKind): PlannedEffect[] =>
    READERS.filter((reader) => reader.kind === kind)
      .flatMap((reader) =>
        reader.reads.flatMap((read) => read(change)).map((draft) => ({ draft, effect: effectOf(draft, reader) })),
      )
      .sort((a, b) => compareText(a.effect.object, b.effect.object));
  return { ...change, access: () => accessChanges(change), effects: (kinds = EFFECT_KINDS) => kinds.flatMap(ofKind) };
}

import { formatPath } from '../data/findings/place';
import { oncePer } from '../data/memoize';
import { compareText } from '../data/values';
import type { KubeObject } from '../kube/object';
import { identityOf } from '../network/model';
import { idOf } from '../query/cluster';
import { accessChanges, type EnvironmentChanges } from './access';
import { admissionEffects } from './admission';
import { applicationEffects, notPruned } from './applications';
import { changeBetween, changedPaths, type Change, type Render } from './change';
import { dataEffects } from './data';
import { EFFECT_KINDS, type DraftEffect, type Effect, type EffectKind } from './effect';
import { exposureEffects } from './exposure';
import { imageEffects } from './image';
import { privilegeEffects } from './privilege';
import { rbacEffects } from './rbac';
import { removalEffects } from './removals';
import { restartEffects } from './restart';
import { secretEffects } from './secret';
import { unappliedEffects } from './unapplied';
import { waiverEffects } from './waiver';

/** Says what a change means for one subject. */
interface EffectReader {
  /** Of its effects, unless they have their own. */
  readonly id: string;
  readonly kind: EffectKind;
  readonly read: (change: Change) => DraftEffect[];
  /** Matches the paths that it reads, for an effect that does not name its own. */
  readonly fields?: RegExp;
}

const READERS: readonly EffectReader[] = [
  { id: 'data-left', kind: 'data', read: removalEffects },
  { id: 'data-at-risk', kind: 'data', read: dataEffects },
  {
    id: 'privilege-gained',
    kind: 'privilege',
    read: privilegeEffects,
    fields:
      /securityContext|host|share|runtimeClass|account|volume|claim|annotations|selfConfigure|webTerminal|\]\.name$|(chromium|ollama|tailscale|netbird)\.enabled/i,
  },
  { id: 'admission-changed', kind: 'privilege', read: admissionEffects, fields: /^(spec|webhooks)|pod-security/ },
  { id: 'application-changed', kind: 'privilege', read: applicationEffects, fields: /^spec/ },
  {
    id: 'permission-gained',
    kind: 'rbac',
    read: rbacEffects,
    fields: /rule|rbac|account|selfConfigure|tailscale\.en/i,
  },
  {
    id: 'exposed',
    kind: 'exposure',
    read: exposureEffects,
    fields:
      /networking|tailscale|netbird|hostPort|^metadata\.annotations|^spec\.(type|ports|selector|external|loadBalancer|ingressClass|defaultBackend|rules|routes|tls|host|path|parentRefs|listeners|gateway)/,
  },
  { id: 'secret-gained', kind: 'secret', read: secretEffects, fields: /secret|rbac|account|volumeMounts|vault/i },
  { id: 'waived', kind: 'waiver', read: waiverEffects },
  {
    id: 'image-changed',
    kind: 'image',
    read: imageEffects,
    fields: /image(\.(repository|tag|digest))?$|registry$|autoUpdate\.enabled|^spec\.\w+\.enabled$/i,
  },
  { id: 'restarted', kind: 'restart', read: restartEffects, fields: /^spec\.(template|replicas|suspend|\w*ontainers)/ },
  { id: 'not-applied', kind: 'other', read: unappliedEffects },
  { id: 'not-pruned', kind: 'other', read: notPruned },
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
      .flatMap((reader) => reader.read(change).map((draft) => ({ draft, effect: effectOf(draft, reader) })))
      .sort((a, b) => compareText(a.effect.object, b.effect.object));
  return { ...change, access: () => accessChanges(change), effects: (kinds = EFFECT_KINDS) => kinds.flatMap(ofKind) };
}

import { compareText } from '../data/values';
import type { GuardrailRecord, WaiverRecord } from '../kube/comments';
import { isNetworkPolicy, type KubeObject } from '../kube/object';
import { leftInCluster, type EnvironmentChanges } from '../query/changes';
import { admissionEffects } from './admission';
import { includedApplicationEffects, ownApplicationEffects } from './applications';
import { changeBetween } from './change';
import { dataEffects } from './data';
import { EFFECT_KINDS, type Effect, type EffectKind, type Remark } from './effect';
import { exposureEffects } from './exposure';
import { imageEffects } from './image';
import { privilegeEffects } from './privilege';
import { rbacEffects } from './rbac';
import { restartEffects } from './restart';
import { secretEffects } from './secret';
import { secretStoreEffects } from './secret-stores';
import { guardrailEffects, waiverEffects } from './waiver';

/** One side of a diff, for one cluster. */
export interface Render {
  /** Undefined for manifests that are not of one rendered environment. */
  readonly environment: string | undefined;
  readonly objects: readonly KubeObject[];
  /** The objects that have Argo CD sync the others. */
  readonly argocd: readonly KubeObject[];
  readonly waivers: readonly WaiverRecord[];
  readonly guardrails: readonly GuardrailRecord[];
}

/** All that a change does to one cluster. */
export interface Review extends EnvironmentChanges {
  /** Left out where only access was compared. */
  readonly effects?: readonly Effect[];
}

/** What applying one render over another does, other than to network access. Most dangerous first. */
export function effectsBetween(before: Render, after: Render): Effect[] {
  // Most of a fleet's objects are policies, whose whole effect is on access.
  const [oldObjects = [], newObjects = []] = [before, after].map(({ objects }) =>
    objects.filter((object) => !isNetworkPolicy(object)),
  );
  const change = changeBetween(oldObjects, newObjects, leftInCluster(oldObjects, newObjects));
  const remarks: Record<EffectKind, Remark[]> = {
    data: dataEffects(change),
    privilege: [
      ...privilegeEffects(change),
      ...admissionEffects(change),
      ...includedApplicationEffects(change),
      ...ownApplicationEffects(before.argocd, after.argocd),
    ],
    rbac: rbacEffects(change),
    exposure: exposureEffects(change),
    secret: [...secretEffects(change), ...secretStoreEffects(change)],
    waiver: [
      ...waiverEffects(before.waivers, after.waivers, after.environment ?? ''),
      // Manifests that are not a render never record a guardrail, and an environment that is gone needs none.
      ...(after.environment !== undefined && after.objects.length > 0
        ? guardrailEffects(before.guardrails, after.guardrails, after.environment)
        : []),
    ],
    image: imageEffects(change),
    restart: restartEffects(change),
  };
  return EFFECT_KINDS.flatMap((kind) =>
    remarks[kind].sort((a, b) => compareText(a.object, b.object)).map((remark) => ({ kind, ...remark })),
  );
}

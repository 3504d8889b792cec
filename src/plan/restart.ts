import { isDeepStrictEqual } from 'node:util';
import { isWithin } from '../data/findings/place';
import { series } from '../data/findings/wording';
import { oncePer } from '../data/memoize';
import { isData, valueAt, type Data } from '../data/values';
import type { KubeObject } from '../kube/object';
import { placedName } from '../network/model';
import { podTemplateOf } from '../network/read-parts';
import { withAdditions } from '../operator/agent';
import type { ClusterInstance } from '../operator/instance';
import { possibleInputs, templateInputs } from '../operator/pod/template-inputs';
import { changesUpTo, isBuiltIn } from '../operator/versions';
import {
  ownersIn,
  perOwner,
  templateOf,
  type Change,
  type EffectReader,
  type OwnerChange,
  type PodOwner,
} from './change';
import { onlyIf, type Outcome } from './effect';
import { changedPaths } from './fields';

/** Kinds whose pods end by themselves, and which no change to the template replaces. */
const RUNS_TO_ITS_END = ['Job', 'CronJob'];

/** A key whose value is undefined counts as left out. */
const differs = (a: unknown, b: unknown): boolean =>
  !isDeepStrictEqual(JSON.parse(JSON.stringify([a])), JSON.parse(JSON.stringify([b])));

const changedKeys = (a: Data, b: Data): string[] =>
  Object.keys({ ...a, ...b }).filter((key) => differs(a[key], b[key]));

/** The pod template holds a hash of the agent's config, as the operator completes it. */
function upgradeRestarts({ spec }: ClusterInstance, from: string, to: string): boolean {
  const under = (version: string): Data => withAdditions(spec.config?.raw ?? {}, spec, changesUpTo(version));
  return differs(under(from), under(to));
}

function instanceRestart(before: ClusterInstance, after: ClusterInstance): Outcome[] {
  if (before.spec.suspended || after.spec.suspended) {
    const message = after.spec.suspended ? 'Stops, since it is suspended.' : 'Starts, since it is no longer suspended.';
    return onlyIf(!before.spec.suspended || !after.spec.suspended, { message, paths: [['spec', 'suspended']] });
  }
  const certain = changedKeys(templateInputs(before), templateInputs(after));
  const possible = changedKeys(possibleInputs(before), possibleInputs(after));
  const [from, to] = [before.operatorVersion, after.operatorVersion];
  if (from !== to && !before.isVersionAssumed && !after.isVersionAssumed) {
    const upgrade = `the operator, from ${from} to ${to}`;
    if (upgradeRestarts(after, from, to)) certain.push(upgrade);
    else if (!isBuiltIn(from) || !isBuiltIn(to)) possible.push(upgrade);
  }
  const [verb, causes] = certain.length > 0 ? ['Restarts', certain] : ['May restart', possible];
  if (causes.length === 0) return [];
  const paths = changedPaths(before.object.spec, after.object.spec, ['spec']).filter((path) =>
    causes.some((cause) => isWithin(path, ['spec', ...cause.split('.')])),
  );
  return [{ message: `${verb} for a change to ${series(causes, 'and')}.`, causes: paths }];
}

function suspension(earlier: KubeObject, object: KubeObject): string | undefined {
  const [was, is] = [earlier, object].map((each) => valueAt(each, ['spec', 'suspend']) === true);
  return was === is ? undefined : `The ${object.kind} is ${is ? 'suspended' : 'resumed'}.`;
}

function workloadRestart(earlier: PodOwner, { object }: PodOwner): string | undefined {
  const [before, after] = [earlier.object, object].map(templateOf);
  if (RUNS_TO_ITS_END.includes(object.kind)) return suspension(earlier.object, object);
  if (!isData(before) || !isData(after)) return undefined;
  const [wasStopped, isStopped] = [earlier.object, object].map((each) => valueAt(each, ['spec', 'replicas']) === 0);
  if (isStopped) return wasStopped ? undefined : `The ${object.kind} stops, since it has 0 replicas.`;
  if (wasStopped) return `The ${object.kind} starts, since it no longer has 0 replicas.`;
  // A bare Pod is its own template, and its labels change in place.
  const isChanged = object.kind === 'Pod' ? differs(before.spec, after.spec) : differs(before, after);
  const verb = podTemplateOf(object) ? 'restarts' : 'may restart';
  return isChanged ? `The ${object.kind} ${verb} for a change to its pod template.` : undefined;
}

/** What happens to the running pods, if anything does. */
export const restartOf = oncePer(({ owner, earlier }: OwnerChange): Outcome[] => {
  if (earlier?.instance && owner.instance) return instanceRestart(earlier.instance, owner.instance);
  const message = earlier && workloadRestart(earlier, owner);
  return message === undefined ? [] : [{ message }];
});

const deletedKinds = oncePer(({ removed, before, deletes }: Change) => {
  const deleted = removed.filter((object) => deletes(object) && ownersIn(before).has(object));
  return new Map(deleted.map((object) => [placedName(object), object.kind]));
});

function replacement({ owner: { object }, earlier }: OwnerChange, change: Change): string[] {
  const kind = earlier ? undefined : deletedKinds(change).get(placedName(object));
  return onlyIf(kind, `Its pods are replaced, since its kind changes from ${kind} to ${object.kind}.`);
}

export const RESTARTS: EffectReader = {
  id: 'restarted',
  kind: 'restart',
  causes: /^spec\.(template|replicas|suspend|\w*ontainers)/,
  reads: [perOwner((each, change) => [...replacement(each, change), ...restartOf(each)])],
};

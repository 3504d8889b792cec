import { isDeepStrictEqual } from 'node:util';
import { series } from '../data/findings/wording';
import { oncePer } from '../data/memoize';
import { isData, valueAt, type Data } from '../data/values';
import type { KubeObject } from '../kube/object';
import { podTemplateOf } from '../network/read-workloads';
import { withAdditions } from '../operator/agent';
import { possibleInputs, templateInputs, type ReconciledInstance } from '../operator/pod/template-inputs';
import { changesUpTo, isBuiltIn } from '../operator/versions';
import { isProtected } from '../query/changes';
import type { Change, OwnerChange } from './change';
import type { Remark } from './effect';
import { templateOf, type PodOwner } from './pod-owner';

/** Kinds whose pods end by themselves, and which no change to the template replaces. */
const RUNS_TO_ITS_END = ['Job', 'CronJob'];

/** A key whose value is undefined counts as left out. */
const differs = (a: unknown, b: unknown): boolean =>
  !isDeepStrictEqual(JSON.parse(JSON.stringify([a])), JSON.parse(JSON.stringify([b])));

const changedKeys = (a: Data, b: Data): string[] =>
  Object.keys({ ...a, ...b }).filter((key) => differs(a[key], b[key]));

/** The pod template holds a hash of the agent's config, as the operator completes it. */
function upgradeRestarts({ spec }: ReconciledInstance, from: string, to: string): boolean {
  const under = (version: string): Data => withAdditions(spec.config?.raw ?? {}, spec, changesUpTo(version));
  return differs(under(from), under(to));
}

function instanceRestart(
  before: ReconciledInstance,
  after: ReconciledInstance,
  from?: string,
  to?: string,
): string | undefined {
  if (after.spec.suspended) return before.spec.suspended ? undefined : 'Stops, since it is suspended.';
  if (before.spec.suspended) return 'Starts, since it is no longer suspended.';
  const causes = changedKeys(templateInputs(before), templateInputs(after));
  const doubts = changedKeys(possibleInputs(before), possibleInputs(after));
  if (from !== undefined && to !== undefined && from !== to) {
    const upgrade = `the operator, from ${from} to ${to}`;
    if (upgradeRestarts(after, from, to)) causes.push(upgrade);
    else if (!isBuiltIn(from) || !isBuiltIn(to)) doubts.push(upgrade);
  }
  if (causes.length > 0) return `Restarts for a change to ${series(causes, 'and')}.`;
  return doubts.length > 0 ? `May restart for a change to ${series(doubts, 'and')}.` : undefined;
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
export const restartOf = oncePer(({ owner, earlier }: OwnerChange): string | undefined => {
  if (!earlier) return undefined;
  if (!earlier.instance || !owner.instance) return workloadRestart(earlier, owner);
  return instanceRestart(earlier.instance, owner.instance, earlier.operatorVersion, owner.operatorVersion);
});

export function restartEffects({ before, owners, removed }: Change): Remark[] {
  const deleted = new Map(
    removed
      .flatMap((object) => (isProtected(object) ? [] : (before.owners.get(object) ?? [])))
      .map(({ id, object }) => [id, object.kind]),
  );
  return owners.flatMap((change) => {
    const { owner, earlier } = change;
    const formerKind = earlier ? undefined : deleted.get(owner.id);
    const message = formerKind
      ? `Its pods are replaced, since its kind changes from ${formerKind} to ${owner.object.kind}.`
      : restartOf(change);
    return message === undefined ? [] : { object: owner.id, message };
  });
}

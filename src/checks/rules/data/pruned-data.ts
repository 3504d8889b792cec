import { series } from '../../../data/findings/wording';
import { textAt } from '../../../data/values';
import { isProtectedFromPruning, SYNC_OPTIONS } from '../../../kube/argocd';
import { argocdFile, instanceFile } from '../../../kube/layout';
import { qualifiedName, type KubeObject } from '../../../kube/object';
import { claimsDeletedWith } from '../../../operator/deletion';
import { API_GROUP, INSTANCE_KIND, PLURALS } from '../../../operator/kinds';
import type { CheckContext } from '../../context';
import { departures } from '../../departures';
import type { RuleFinding } from '../../rule';

function* byDepartures(context: CheckContext): Generator<RuleFinding> {
  for (const { id, name, spec, isPruned } of departures(context)) {
    const claims = claimsDeletedWith(name, spec);
    if (claims.length === 0) continue;
    const cause = isPruned
      ? 'Argo CD will delete this instance, and with it'
      : 'This instance has left the render. Deleting it also deletes';
    yield {
      subject: id,
      severity: isPruned ? 'warning' : 'info',
      place: context.environment.origin('instances'),
      message: `${cause} ${series(claims, 'and')}, which the operator does not release. To keep a claim, remove its ownerReferences in the cluster first.`,
    };
  }
}

/** An Application that loses an instance, or is replaced, may delete it before another adopts it. */
function* byChangeOfApplication({ environment, objects, output }: CheckContext): Generator<RuleFinding> {
  if (!environment.argocd || !output?.previous) return;
  const [before, now] = [output.previous.replacedObjects('Application'), objects].map(
    (all) => all.find(({ file }) => file === argocdFile('root'))?.object.metadata.name,
  );
  const areAllReplaced = before !== undefined && before !== now;
  for (const instance of environment.instances) {
    const { id, name, spec, prune } = instance;
    const wasPrunable = output.previousSpecs.has(id) ? output.previouslyPrunable?.has(id) : prune;
    if (!wasPrunable) continue;
    const isMoving = output.previous.addedFiles.has(instanceFile(instance))
      ? output.previousSpecs.has(id)
      : areAllReplaced;
    const claims = isMoving ? claimsDeletedWith(name, spec) : [];
    if (claims.length === 0) continue;
    yield {
      subject: id,
      place: instance.origin('prune'),
      message: `The instance passes to another Application and is not protected from pruning, so the old one may delete it, and with it ${series(claims, 'and')}. Set prune to false, and let that sync first.`,
    };
  }
}

function lossOf({ kind, metadata: { name } }: KubeObject): string | undefined {
  if (kind === 'Namespace') return 'every instance and volume in it';
  if (kind === 'PersistentVolumeClaim') return 'its data';
  return name === `${PLURALS[INSTANCE_KIND]}.${API_GROUP}` ? 'every instance' : undefined;
}

function* byPrunedObjects({ environment, objects, output }: CheckContext): Generator<RuleFinding> {
  const idOf = ({ kind, metadata }: KubeObject): string => `${kind} ${qualifiedName(metadata)}`;
  const replaced =
    output?.previous?.replacedObjects('Namespace', 'PersistentVolumeClaim', 'CustomResourceDefinition') ?? [];
  if (!environment.argocd || replaced.length === 0) return;
  const present = new Set(objects.map(({ object }) => idOf(object)));
  for (const { object } of replaced) {
    const isKept = isProtectedFromPruning(textAt(object, ['metadata', 'annotations', SYNC_OPTIONS]));
    const loss = lossOf(object);
    if (loss === undefined || isKept || present.has(idOf(object))) continue;
    yield {
      place: environment.origin(),
      message: `The ${idOf(object)} has left the render and was not protected from pruning, so Argo CD will delete it, with ${loss}. To keep it, put it back, and let its protection sync before it leaves.`,
    };
  }
}

/** The data that goes with an object which leaves the render, or its Application. */
export function prunedData(context: CheckContext): RuleFinding[] {
  return [...byDepartures(context), ...byChangeOfApplication(context), ...byPrunedObjects(context)];
}

import { isDeepStrictEqual } from 'node:util';
import { series } from '../data/findings/wording';
import { isData, textAt, valueAt, without } from '../data/values';
import { groupOf, type KubeObject } from '../kube/object';
import { identityOf } from '../network/model';
import { isApplication, sourcePaths } from '../operator/chart/installed';
import type { Change, ObjectChange } from './change';
import { newAmong, onlyIf, remarksOn, type Remark } from './effect';
import { idOf } from './state';

// Argo CD applies whatever an Application points to, and no diff of these manifests shows what that is.

/** An ApplicationSet counts as the Application that is its template. */
function asApplication(object: KubeObject | undefined): KubeObject | undefined {
  if (!object || isApplication(object)) return object;
  const isSet = object.kind === 'ApplicationSet' && groupOf(object) === 'argoproj.io';
  return isSet ? { ...object, spec: valueAt(object, ['spec', 'template', 'spec']) } : undefined;
}

const sourcesOf = (application: KubeObject): unknown[] =>
  sourcePaths(application).map((path) => valueAt(application, path));

const repositoriesOf = (application: KubeObject): string[] =>
  sourcesOf(application).flatMap((source) => {
    const repository = textAt(source, ['repoURL']);
    return repository === undefined ? [] : `${repository} at ${textAt(source, ['targetRevision']) ?? 'HEAD'}`;
  });

const partsOf = (application: KubeObject): unknown[] =>
  sourcesOf(application).map((source) => isData(source) && { ...source, repoURL: '', targetRevision: '' });

const clusterOf = ({ spec }: KubeObject): string | undefined =>
  textAt(spec, ['destination', 'server']) ?? textAt(spec, ['destination', 'name']);

/** `usual` are the repositories that are no news in a new Application. */
function changesTo(application: KubeObject, earlier: KubeObject | undefined, usual: readonly string[]): Remark[] {
  const start = `The ${application.kind} now syncs`;
  const gained = newAmong(repositoriesOf(application), earlier ? repositoriesOf(earlier) : usual);
  const cluster = clusterOf(application);
  return remarksOn(idOf(application), [
    ...onlyIf(gained.length > 0, `${start} from ${series(gained, 'and')}.`),
    ...onlyIf(
      earlier && !isDeepStrictEqual(partsOf(earlier), partsOf(application)),
      `${start} another folder or chart, or with other settings.`,
    ),
    ...onlyIf(earlier && cluster && cluster !== clusterOf(earlier), `${start} to the cluster ${cluster ?? ''}.`),
  ]);
}

function changesToProject({ object, earlier }: ObjectChange): Remark[] {
  const isProject = object.kind === 'AppProject' && groupOf(object) === 'argoproj.io';
  const limitsOf = (project: KubeObject | undefined): unknown =>
    isData(project?.spec) ? without(project.spec, ['description']) : {};
  return remarksOn(
    idOf(object),
    onlyIf(
      isProject && !isDeepStrictEqual(limitsOf(earlier), limitsOf(object)),
      'A new or changed AppProject may let Applications sync what they could not.',
    ),
  );
}

/** Of those among the manifests. */
export function includedApplicationEffects({ objects }: Change): Remark[] {
  return objects.flatMap((change) => {
    const application = asApplication(change.object);
    return application ? changesTo(application, asApplication(change.earlier), []) : changesToProject(change);
  });
}

/** Of those that sync the render itself. A side that has none may be only the manifests of one, so nothing is said. */
export function ownApplicationEffects(oldObjects: readonly KubeObject[], newObjects: readonly KubeObject[]): Remark[] {
  const before = new Map(oldObjects.filter(isApplication).map((each) => [identityOf(each), each]));
  if (before.size === 0) return [];
  const usual = [...new Set([...before.values()].flatMap(repositoriesOf))];
  return newObjects.filter(isApplication).flatMap((each) => changesTo(each, before.get(identityOf(each)), usual));
}

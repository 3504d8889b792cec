import { posix } from 'node:path';
import { inputFinding, type Report } from '../../data/findings/finding';
import type { Path } from '../../data/findings/place';
import { textAt, valueAt } from '../../data/values';
import { groupOf } from '../../kube/object';
import type { LocatedObject } from '../../kube/validate';
import { isApplication, sourcePaths } from '../../operator/chart/installed';
import { inNamespace, type Root } from './kustomize';

/** A folder of the repository that a Flux Kustomization or an Argo CD Application applies. */
interface Delivery {
  readonly by: LocatedObject;
  /** From the repository's root, between slashes. */
  readonly folder: string;
  readonly place: (located: LocatedObject) => LocatedObject;
  /** Its settings that change the objects on their way, and the command that prints the result. */
  readonly changes: readonly Path[];
  readonly command: string;
}

const FLUX_CHANGES = [
  'commonMetadata',
  'components',
  'images',
  'namePrefix',
  'nameSuffix',
  'patches',
  'patchesJson6902',
  'patchesStrategicMerge',
  'postBuild',
];
const ARGOCD_CHANGES = [
  ['helm'],
  ['kustomize'],
  ['plugin'],
  ...['include', 'exclude'].map((key) => ['directory', key]),
];

const folderAt = (path: string): string => posix.join('/', path, '/');

function deliveriesOf(by: LocatedObject): Delivery[] {
  const { object } = by;
  if (object.kind === 'Kustomization' && groupOf(object) === 'kustomize.toolkit.fluxcd.io') {
    const path = textAt(object, ['spec', 'path']) ?? '.';
    const place: Delivery['place'] = (located) => inNamespace(located, textAt(object, ['spec', 'targetNamespace']));
    const command = `flux build kustomization ${object.metadata.name} --path ${path}`;
    return [{ by, folder: folderAt(path), place, changes: FLUX_CHANGES.map((key) => ['spec', key]), command }];
  }
  if (!isApplication(object)) return [];
  const place: Delivery['place'] = (located) =>
    inNamespace(located, located.object.metadata.namespace ?? textAt(object, ['spec', 'destination', 'namespace']));
  return sourcePaths(object).flatMap((source) => {
    const path = textAt(object, [...source, 'path']);
    if (path === undefined || textAt(object, [...source, 'repoURL'])?.startsWith('oci://')) return [];
    const changes = ARGOCD_CHANGES.map((change) => [...source, ...change]);
    return { by, folder: folderAt(path), place, changes, command: `argocd app manifests ${object.metadata.name}` };
  });
}

/** The objects as Flux or Argo CD applies them, and apart from them the objects that tell it to. */
export function delivered(
  roots: readonly Root[],
  report: Report,
): { objects: LocatedObject[]; deliverers: LocatedObject[] } {
  const holds = ({ folder }: Delivery, { file }: Root): boolean => file.replaceAll('\\', '/').includes(folder);
  // Nearest first: the folder of an app of apps holds those of its children.
  const deliveries = roots
    .flatMap(({ objects }) => objects.flatMap(deliveriesOf))
    .filter((delivery) => roots.some((root) => holds(delivery, root)))
    .sort((a, b) => b.folder.length - a.folder.length);
  for (const { by, changes, command } of deliveries) {
    for (const path of changes.filter((each) => valueAt(by.object, each) !== undefined)) {
      const message = `This ${by.object.kind} changes the manifests through ${path.at(-1)}, which would be lost. Give --manifests the output of: ${command}`;
      report(inputFinding('invalid-value', message, by.origin(...path)));
    }
  }
  const deliverers = new Set(deliveries.map(({ by }) => by));
  const objects = roots.flatMap((root) => {
    const place = deliveries.find((delivery) => holds(delivery, root))?.place;
    return root.objects.filter((located) => !deliverers.has(located)).map((located) => place?.(located) ?? located);
  });
  return { objects, deliverers: [...deliverers] };
}

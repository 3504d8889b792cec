import type { DownwardAPIVolumeFile, KeyToPath, Volume, VolumeProjection } from '../../../../../imports/k8s';
import { series } from '../../../../data/findings/wording';
import { fieldRef, resourceFieldRef } from './env';
import {
  between,
  both,
  each,
  exactlyOne,
  fields,
  matching,
  needs,
  notNegative,
  oneOf,
  refuseIf,
  relativePath,
  type Limit,
} from './limit';

const mode: Limit<number> = (value) =>
  refuseIf(value < 0 || value > 0o777, `is ${value}, and a file mode is from 0 to 511. For octal, write a 0 first.`);

const items = each<KeyToPath>(fields({ path: relativePath, mode }, needs('key', 'path')));

const podFields = each<DownwardAPIVolumeFile>(
  fields(
    {
      path: relativePath,
      mode,
      fieldRef: fieldRef(/^metadata\.(name|namespace|uid|(labels|annotations)(\['.+'])?)$/, 'metadata.labels'),
      resourceFieldRef: both(resourceFieldRef, needs('containerName')),
    },
    needs('path'),
    exactlyOne('fieldRef', 'resourceFieldRef'),
  ),
);

const projection = fields<VolumeProjection>({
  secret: fields({ items }, needs('name')),
  configMap: fields({ items }, needs('name')),
  downwardAPI: fields({ items: podFields }),
  serviceAccountToken: fields({ path: relativePath, expirationSeconds: between(600, 2 ** 32) }, needs('path')),
});

const distinctPaths: Limit<readonly VolumeProjection[]> = (sources) => {
  const paths = sources.flatMap(
    ({ secret, configMap, downwardAPI }) => (secret ?? configMap ?? downwardAPI)?.items?.map(({ path }) => path) ?? [],
  );
  return refuseIf(new Set(paths).size < paths.length, 'puts two files at one path. Rename one.');
};

/** The kinds of volume that an old in-tree driver mounts are not looked into. */
const source = fields<Volume>({
  secret: fields({ defaultMode: mode, items }, needs('secretName')),
  configMap: fields({ defaultMode: mode, items }, needs('name')),
  projected: fields({ defaultMode: mode, sources: both(each(projection), distinctPaths) }),
  downwardAPI: fields({ defaultMode: mode, items: podFields }),
  persistentVolumeClaim: needs('claimName'),
  emptyDir: fields({ sizeLimit: notNegative }),
  ephemeral: needs('volumeClaimTemplate'),
  csi: needs('driver'),
  nfs: fields({ path: matching(/^\//, 'an absolute path') }, needs('server', 'path')),
  hostPath: fields(
    {
      path: matching((path) => !path.split('/').includes('..'), 'a path with no ".."'),
      type: oneOf('DirectoryOrCreate', 'Directory', 'FileOrCreate', 'File', 'Socket', 'CharDevice', 'BlockDevice'),
    },
    needs('path'),
  ),
});

/** With none, it is an `emptyDir`. */
export const sourcesOf = (volume: Volume): string[] => Object.keys(volume).filter((key) => key !== 'name');

export const volumes = each<Volume>(
  both(source, (volume) => {
    const sources = sourcesOf(volume);
    return refuseIf(sources.length > 1, `has ${series(sources, 'and')}, and a volume has one source. Keep one.`);
  }),
);

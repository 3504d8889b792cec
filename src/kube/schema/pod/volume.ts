import type * as k8s from '../../../../imports/k8s';
import { series } from '../../../data/findings/wording';
import type { Schema, ValueCheck } from '../schema';
import { AMOUNT, exactlyOne, needed, NEEDED, needs, oneOf, partial, RELATIVE_PATH, textThatIs } from './build';
import { fieldRef, resourceFieldRef } from './container';

// What the API server demands of a volume. The kinds that an old in-tree driver mounts are left out.

const checkMode: ValueCheck<number> = (value, flag) => {
  if (value < 0 || value > 0o777)
    flag([], `is ${value}, and a file mode is from 0 to 511. For octal, write a 0 first.`);
};

const mode: Schema = { checks: [checkMode] };
const path = needed(RELATIVE_PATH);
const items: Schema = { items: partial<k8s.KeyToPath>({ key: NEEDED, path, mode }) };

const podFields: Schema = {
  items: partial<k8s.DownwardAPIVolumeFile>(
    {
      path,
      mode,
      fieldRef: fieldRef(/^metadata\.(name|namespace|uid|(labels|annotations)(\['.+'])?)$/, 'metadata.labels'),
      resourceFieldRef: resourceFieldRef(NEEDED),
    },
    exactlyOne('fieldRef', 'resourceFieldRef'),
  ),
};

const projection = partial<k8s.VolumeProjection>({
  secret: partial({ name: NEEDED, items }),
  configMap: partial({ name: NEEDED, items }),
  downwardAPI: partial({ items: podFields }),
  serviceAccountToken: partial({ path, expirationSeconds: { minimum: 600, maximum: 2 ** 32 } }),
});

const projected = partial<k8s.ProjectedVolumeSource>(
  { defaultMode: mode, sources: { items: projection } },
  ({ sources = [] }, flag) => {
    const paths = sources.flatMap(
      ({ secret, configMap, downwardAPI }) =>
        (secret ?? configMap ?? downwardAPI)?.items?.map((file) => file.path) ?? [],
    );
    if (new Set(paths).size < paths.length) flag(['sources'], 'puts two files at one path. Rename one.');
  },
);

/** The keys that say what kind of volume it is. With none, it is an `emptyDir`. */
export const sourcesOf = (volume: k8s.Volume): string[] => Object.keys(volume).filter((key) => key !== 'name');

export const volume = partial<k8s.Volume>(
  {
    secret: partial({ secretName: NEEDED, defaultMode: mode, items }),
    configMap: partial({ name: NEEDED, defaultMode: mode, items }),
    projected,
    downwardAPI: partial({ defaultMode: mode, items: podFields }),
    persistentVolumeClaim: needs('claimName'),
    emptyDir: partial({ sizeLimit: AMOUNT }),
    ephemeral: needs('volumeClaimTemplate'),
    csi: needs('driver'),
    nfs: partial({ server: NEEDED, path: needed(textThatIs('an absolute path', /^\//)) }),
    hostPath: partial({
      path: needed(textThatIs('a path with no ".."', (text) => !text.split('/').includes('..'))),
      type: oneOf('DirectoryOrCreate', 'Directory', 'FileOrCreate', 'File', 'Socket', 'CharDevice', 'BlockDevice'),
    }),
  },
  (written, flag) => {
    const sources = sourcesOf(written);
    if (sources.length > 1) flag([], `has ${series(sources, 'and')}, and a volume has one source. Keep one.`);
  },
);

import type { InstanceSpec } from '../../../../imports/openclaw';
import type { RenderedObject } from '../../../config/model';
import { formatPath, type Path } from '../../../data/findings/place';
import { grouped } from '../../../data/findings/wording';
import { isData } from '../../../data/values';
import type { KubeObject } from '../../../kube/object';
import { workspacesOf } from '../../../operator/workspaces';
import type { CheckContext } from '../../context';
import { objectRule } from '../../rule';

const MAX_ANNOTATION_BYTES = 262_144;
const MAX_DATA_BYTES = 1_048_576;
const MAX_ETCD_BYTES = 1_572_864;
const MAX_BYTES_PER_CHARACTER = 3;

/** Only an object in a large file can be large, which spares serialising the others again. */
function candidates({ objects, output }: CheckContext): readonly RenderedObject[] {
  if (!output) return objects;
  const large = new Set<string>();
  output.files.forEach((text, file) => {
    if (text.length * MAX_BYTES_PER_CHARACTER > MAX_ANNOTATION_BYTES) large.add(file);
  });
  return large.size === 0 ? [] : objects.filter(({ file }) => large.has(file));
}

function textBytes(values: readonly unknown[], encoding?: 'base64'): number {
  return values.reduce<number>(
    (sum, text) => sum + (typeof text === 'string' ? Buffer.byteLength(text, encoding) : 0),
    0,
  );
}

/** Its own annotations, and those that it hands on to pods, a Service or an Ingress. */
function oversizedAnnotations(value: unknown, path: Path = []): Path[] {
  if (!isData(value) || path.at(-1) === 'raw') return [];
  if (!/annotations$/i.test(String(path.at(-1))))
    return Object.entries(value).flatMap(([key, child]) => oversizedAnnotations(child, [...path, key]));
  return textBytes(Object.entries(value).flat()) > MAX_ANNOTATION_BYTES ? [path] : [];
}

function dataBytes({ apiVersion, kind, data, binaryData, stringData }: KubeObject): number {
  if (apiVersion !== 'v1' || (kind !== 'ConfigMap' && kind !== 'Secret')) return 0;
  const [plain, encoded] = kind === 'Secret' ? [stringData, data] : [data, binaryData];
  return textBytes(Object.values(plain ?? {})) + textBytes(Object.values(encoded ?? {}), 'base64');
}

function workspaceBytes(spec: InstanceSpec): number {
  return textBytes(workspacesOf(spec).flatMap(([, { initialFiles = {} }]) => Object.values(initialFiles)));
}

export const objectTooLarge = objectRule({
  id: 'object-too-large',
  severity: 'error',
  waivable: false,
  description:
    'An object has over 256 KiB of annotations, is a ConfigMap or Secret with over 1 MiB of data or an instance with that much in `initialFiles`, or is over the 1.5 MiB that etcd stores. Past 256 KiB in all it is a warning, since a client-side `kubectl apply` copies it into an annotation. The rendered Argo CD Applications apply server-side, so there is no warning with `argocd`.',
  select: candidates,
  check({ object, role, instance }, flag, { environment }) {
    const bytes = Buffer.byteLength(JSON.stringify(object));
    if (bytes <= MAX_ANNOTATION_BYTES) return;
    if (role === 'instance' && instance && workspaceBytes(instance.spec) > MAX_DATA_BYTES) {
      flag(
        ['spec', 'workspace'],
        `The initialFiles of spec.workspace have ${grouped(workspaceBytes(instance.spec))} bytes, and the operator puts them in one ConfigMap, which holds at most ${grouped(MAX_DATA_BYTES)}. Move the large ones to a volume.`,
      );
      return;
    }
    const size = `This ${object.kind} has ${grouped(bytes)} bytes`;
    const limit = dataBytes(object) > MAX_DATA_BYTES ? MAX_DATA_BYTES : MAX_ETCD_BYTES;
    const annotations = oversizedAnnotations(object);
    for (const path of annotations) {
      flag(
        path,
        `${formatPath(path)} is over the ${grouped(MAX_ANNOTATION_BYTES)} bytes that the cluster accepts. Move the content to a ConfigMap.`,
      );
    }
    if (bytes > limit) {
      flag(
        ['metadata', 'name'],
        `${size}, and the cluster stores at most ${grouped(limit)}. Split it, or move the content to a volume.`,
      );
    } else if (annotations.length === 0 && !environment.argocd) {
      flag(
        ['metadata', 'name'],
        `${size}, and a client-side apply fails past ${grouped(MAX_ANNOTATION_BYTES)}. Use kubectl apply --server-side, or make it smaller.`,
        'warning',
      );
    }
  },
});

import { isWithin, type Path } from '../../data/findings/place';

const TEMPLATE = ['spec', 'template'];
const POD = [...TEMPLATE, 'spec'];
const CONTAINER = [...POD, 'containers', 0];

type CopiedValue = readonly [inObject: Path, inValues: Path];

const sameName = (parent: Path, ...keys: string[]): CopiedValue[] => keys.map((key) => [[...parent, key], [key]]);

/** Where the chart copies its values to, by the part of the installation. */
const SOURCES = {
  deployment: [
    [[...TEMPLATE, 'metadata', 'annotations'], ['podAnnotations']],
    [[...TEMPLATE, 'metadata', 'labels'], ['podLabels']],
    [[...POD, 'securityContext'], ['podSecurityContext']],
    ...sameName(POD, 'imagePullSecrets', 'nodeSelector', 'affinity', 'tolerations'),
    ...sameName(CONTAINER, 'image', 'securityContext', 'livenessProbe', 'readinessProbe', 'resources'),
    // The one argument that is free text.
    [
      [...CONTAINER, 'args'],
      ['otlp', 'endpoint'],
    ],
  ],
  rbac: [
    [
      ['metadata', 'annotations'],
      ['serviceAccount', 'annotations'],
    ],
  ],
  metrics: [
    [
      ['metadata', 'annotations'],
      ['metrics', 'service', 'annotations'],
    ],
  ],
  'network-policy': [],
} as const satisfies Record<string, readonly CopiedValue[]>;

export type ChartPart = keyof typeof SOURCES;

/** The chart value that a path in one of the operator's objects comes from, if it is a copy of one. */
export function valueBehind(part: ChartPart, path: Path): Path | undefined {
  const sources: readonly CopiedValue[] = SOURCES[part];
  const [inObject, inValues] = sources.find(([prefix]) => isWithin(path, prefix)) ?? [];
  if (!inObject || !inValues) return undefined;
  return inObject.at(-1) === 'args' ? inValues : [...inValues, ...path.slice(inObject.length)];
}

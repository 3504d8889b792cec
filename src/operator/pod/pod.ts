import type { Container, ContainerPort } from '../../../imports/k8s';
import type { ClusterDefaultsSpec, InstanceSpec, Resources } from '../../../imports/openclaw';
import type { Path } from '../../data/findings/place';
import { unlessEmpty, valueAt } from '../../data/values';
import { orElse } from '../chart/installation';
import { skillListsOf } from '../workspaces';
import { filledResources, OPERATOR_CONTAINERS, type OperatorContainer } from './containers';

export interface PodContainer extends Container {
  readonly isInit: boolean;
  /** One of `initContainers` or `sidecars`, and not the operator's. */
  readonly isCustom: boolean;
  /** The map in the instance that holds its `image` and `resources`, if there is one. */
  readonly path: Path | undefined;
  /** Ports that it listens on and does not declare. */
  readonly hiddenPorts?: readonly number[] | undefined;
}

/** The pod that the operator builds from a spec. */
export interface InstancePod {
  /** Init containers first, each kind in the pod's order. */
  readonly containers: readonly PodContainer[];
  /** What holds for a container that does not say otherwise. */
  readonly securityContext: { readonly runAsUser: number; readonly runAsNonRoot: boolean };
  /** The names of the operator's own volumes. */
  readonly operatorVolumes: ReadonlySet<string>;
}

/** The spec with what the cluster defaults add to it. A variable that it overrides keeps the default's place. */
export function withClusterDefaults(spec: InstanceSpec, defaults: ClusterDefaultsSpec | undefined): InstanceSpec {
  if (!defaults) return spec;
  const { env = [], image, runtimeDeps } = spec;
  const shared = defaults.env ?? [];
  const isOn = (tool: 'pnpm' | 'python'): boolean => [runtimeDeps, defaults.runtimeDeps].some((deps) => deps?.[tool]);
  return {
    ...spec,
    registry: orElse(spec.registry, defaults.registry ?? ''),
    image: {
      ...image,
      digest: orElse(image?.digest, defaults.image?.digest ?? ''),
      pullSecrets: unlessEmpty(image?.pullSecrets) ?? defaults.image?.pullSecrets,
    },
    env: [
      ...shared.map((variable) => env.findLast(({ name }) => name === variable.name) ?? variable),
      ...env.filter(({ name }) => !shared.some((variable) => variable.name === name)),
    ],
    runtimeDeps: {
      pnpm: isOn('pnpm'),
      python: isOn('python'),
      uvImage: runtimeDeps?.uvImage ?? defaults.runtimeDeps?.uvImage,
    },
  };
}

/** What the instance's own settings decide of a container. */
export type ContainerSettings = Pick<PodContainer, 'isCustom' | 'path' | 'resources'>;

function settingsOf({ settings, resources }: OperatorContainer, spec: InstanceSpec): ContainerSettings {
  const written = settings && (valueAt(valueAt(spec, settings), ['resources']) as Resources | undefined);
  return {
    isCustom: false,
    path: settings && ['spec', ...settings],
    resources: resources && filledResources(resources, written),
  };
}

function built(container: OperatorContainer, spec: InstanceSpec): PodContainer {
  const { name, isInit = false, ports, hiddenPorts } = container;
  return { name, isInit, ports: ports?.(spec), hiddenPorts, ...settingsOf(container, spec), ...container.build(spec) };
}

function customContainers(spec: InstanceSpec, key: 'initContainers' | 'sidecars'): PodContainer[] {
  return (spec[key] ?? []).map((container, index) => ({
    ...container,
    isInit: key === 'initContainers',
    isCustom: true,
    path: ['spec', key, index],
  }));
}

const runningIn = (spec: InstanceSpec, among = OPERATOR_CONTAINERS): OperatorContainer[] =>
  among.filter(({ runsIf }) => !runsIf || runsIf(spec));

const allCustom = (spec: InstanceSpec): PodContainer[] => [
  ...customContainers(spec, 'initContainers'),
  ...customContainers(spec, 'sidecars'),
];

export function podOf(spec: InstanceSpec): InstancePod {
  const own = runningIn(spec).map((each) => built(each, spec));
  const operatorVolumes = new Set<string>();
  for (const { volumeMounts = [] } of own) {
    for (const mount of volumeMounts) if (!spec.extraVolumeMounts?.includes(mount)) operatorVolumes.add(mount.name);
  }
  // It is there even when every skill is a pack, and no container mounts it.
  if (skillListsOf(spec).length > 0) operatorVolumes.add('skills-tmp');
  const { runAsUser = 1000, runAsNonRoot = true } = spec.security?.podSecurityContext ?? {};
  return {
    containers: [
      ...own.filter(({ isInit }) => isInit),
      ...customContainers(spec, 'initContainers'),
      ...own.filter(({ isInit }) => !isInit),
      ...customContainers(spec, 'sidecars'),
    ],
    securityContext: { runAsUser, runAsNonRoot },
    operatorVolumes,
  };
}

/** False for an init container that ends before the agent starts. */
export const keepsRunning = ({ isInit, restartPolicy }: PodContainer): boolean => !isInit || restartPolicy === 'Always';

/** Every port that the running pod declares. */
export function containerPorts(spec: InstanceSpec): ContainerPort[] {
  return [
    ...runningIn(spec).flatMap(({ ports }) => ports?.(spec) ?? []),
    ...allCustom(spec).flatMap((container) => (keepsRunning(container) ? (container.ports ?? []) : [])),
  ];
}

const WITH_SETTINGS = OPERATOR_CONTAINERS.filter(({ settings }) => settings);

/** The user's own containers, and those of the operator for which the spec sets a field, without building the rest. */
export function containersSetting(spec: InstanceSpec, ...field: Path): ContainerSettings[] {
  const set = runningIn(spec, WITH_SETTINGS).filter(({ settings = [] }) => valueAt(valueAt(spec, settings), field));
  return [...set.map((each) => settingsOf(each, spec)), ...allCustom(spec)];
}

/** The ServiceAccount that the pod runs as, whoever makes it. */
export function serviceAccountOf(name: string, { security }: InstanceSpec): string {
  return orElse(security?.rbac?.serviceAccountName, name);
}

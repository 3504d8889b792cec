import type { ContainerPort, Volume } from '../../../imports/k8s';
import type { ClusterDefaultsSpec, InstanceSpec, Resources } from '../../../imports/openclaw';
import type { Path } from '../../data/findings/place';
import { oncePer } from '../../data/memoize';
import { unlessEmpty, valueAt } from '../../data/values';
import { keepsRunning, type PodContainer, type PodSpec } from '../../kube/pod';
import { orElse } from '../chart/installation';
import type { ClusterInstance } from '../instance';
import { apiServerUsers } from '../policy';
import { BROWSER_VOLUME, claimOf, DATA_VOLUME } from '../volumes';
import { skillListsOf } from '../workspaces';
import { filledResources, OPERATOR_CONTAINERS, type OperatorContainer } from './containers';
import { imageOf } from './settings';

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

function built(container: OperatorContainer, instance: ClusterInstance): PodContainer {
  const [{ name, isInit = false, ports, hiddenPorts, build }, { spec }] = [container, instance];
  const image = imageOf(container, instance);
  return { name, isInit, image, ports: ports?.(spec), hiddenPorts, ...settingsOf(container, spec), ...build(spec) };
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

/** The operator's own volumes, by name. */
export function operatorVolumes(spec: InstanceSpec): Set<string> {
  const own = { ...spec, extraVolumeMounts: [] };
  const mounts = runningIn(own).flatMap(({ build }) => build(own).volumeMounts ?? []);
  // It is there even when every skill is a pack, and no container mounts it.
  return new Set([...mounts.map(({ name }) => name), ...(skillListsOf(spec).length > 0 ? ['skills-tmp'] : [])]);
}

function volumesOf({ name: instance, spec }: ClusterInstance): Volume[] {
  const claims: Readonly<Record<string, string | undefined>> = {
    data: claimOf(DATA_VOLUME, instance, spec),
    'chromium-data': claimOf(BROWSER_VOLUME, instance, spec),
    'ollama-models': spec.ollama?.storage?.existingClaim,
  };
  const own = [...operatorVolumes(spec)].map((name) => {
    const claimName = claims[name];
    return claimName ? { name, persistentVolumeClaim: { claimName } } : { name };
  });
  return [...own, ...(spec.sidecarVolumes ?? []), ...(spec.extraVolumes ?? [])];
}

/** The pod that the operator builds for an instance. */
export const podOf = oncePer((instance: ClusterInstance): PodSpec => {
  const { name, spec } = instance;
  const own = runningIn(spec).map((each) => built(each, instance));
  return {
    annotations: spec.podAnnotations ?? {},
    containers: [
      ...own.filter(({ isInit }) => isInit),
      ...customContainers(spec, 'initContainers'),
      ...own.filter(({ isInit }) => !isInit),
      ...customContainers(spec, 'sidecars'),
    ],
    volumes: volumesOf(instance),
    securityContext: {
      runAsUser: 1000,
      runAsNonRoot: true,
      ...spec.security?.podSecurityContext,
      seccompProfile: { type: 'RuntimeDefault' },
    },
    serviceAccountName: serviceAccountOf(name, spec),
    automountServiceAccountToken: apiServerUsers(spec).length > 0,
    shareProcessNamespace: spec.shareProcessNamespace ?? true,
    runtimeClassName: spec.availability?.runtimeClassName,
  };
});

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

import { isData, isList, valueAt } from '../../data/values';
import { schemaAt } from '../../kube/schema/schema';
import { GATEWAY_TOKEN_SUFFIX } from '../derived-names';
import { SWAPPED_BROWSER } from '../fields/instance';
import type { ClusterInstance } from '../instance';
import { INSTANCE_KIND } from '../kinds';
import { specWithEveryField } from '../schema/later-fields';
import { BROWSER_VOLUME, DATA_VOLUME } from '../volumes';
import type { OperatorContainer } from './containers';

// The value that the operator acts on for a field of an instance, whether or not the spec sets it.

type Default = (instance: ClusterInstance) => unknown;

const probeDefaults = (probe: string, ...values: number[]): [string, Default][] =>
  ['initialDelaySeconds', 'periodSeconds', 'timeoutSeconds', 'failureThreshold'].map((key, index) => [
    `probes.${probe}.${key}`,
    () => values[index],
  ]);

/** Defaults that are in the operator's code, and not in its CRD. */
const IN_CODE: ReadonlyMap<string, Default> = new Map<string, Default>([
  ...probeDefaults('liveness', 30, 10, 5, 3),
  ...probeDefaults('readiness', 5, 5, 3, 3),
  ...probeDefaults('startup', 5, 5, 3, 60),
  [
    'security.containerSecurityContext.runAsNonRoot',
    (instance) => settingOf(instance, ['security', 'podSecurityContext', 'runAsNonRoot']),
  ],
  // An empty map drops nothing, unlike a missing one.
  [
    'security.containerSecurityContext.capabilities',
    ({ spec }) => spec.security?.containerSecurityContext?.capabilities ?? { drop: ['ALL'] },
  ],
  ['security.rbac.serviceAccountName', ({ name }) => name],
  ['gateway.existingSecret', ({ name }) => name + GATEWAY_TOKEN_SUFFIX],
  ['storage.persistence.existingClaim', ({ name }) => name + DATA_VOLUME.suffix],
  ['chromium.persistence.existingClaim', ({ name }) => name + BROWSER_VOLUME.suffix],
  ['runtimeDeps.pnpm', () => false],
  ['runtimeDeps.python', () => false],
  ['ollama.gpu', () => 0],
]);

const BUILT_IN = specWithEveryField(INSTANCE_KIND);

/** The operator cannot tell empty text, or an empty list or map, from a field that is left out. */
export const isBlank = (value: unknown): boolean =>
  value === undefined || value === '' || ((isList(value) || isData(value)) && Object.keys(value).length === 0);

/** The default of the cluster's CRD comes first. The operator's code repeats those of the built-in one. */
export function defaultOf(instance: ClusterInstance, path: readonly string[]): unknown {
  return (
    schemaAt(instance.schema, path)?.default ??
    schemaAt(BUILT_IN, path)?.default ??
    IN_CODE.get(path.join('.'))?.(instance)
  );
}

export function settingOf(instance: ClusterInstance, path: readonly string[]): unknown {
  const value = valueAt(instance.spec, path);
  return isBlank(value) ? defaultOf(instance, path) : value;
}

const AGENT_IMAGE = ['image'];
const UV_IMAGE = ['runtimeDeps', 'uvImage'];
const BUSYBOX = 'docker.io/library/busybox:1.37';

/** The init containers that run another image than the agent's, and have no settings of their own. */
const BORROWED: Readonly<Record<string, readonly string[]>> = {
  'init-uv': UV_IMAGE,
  'init-python': UV_IMAGE,
  'init-tailscale-bin': ['tailscale', 'image'],
};

/** The image that a map of `repository`, `tag` and `digest` names. */
export function imageAt(path: readonly string[], instance: ClusterInstance): string {
  const text = (value: unknown): string => (typeof value === 'string' ? value : '');
  const usual = (key: string): string => text(defaultOf(instance, [...path, key]));
  const field = (key: string): string => text(settingOf(instance, [...path, key]));
  const isBrowser = path[0] === 'chromium';
  const isUsual =
    [field('repository'), `docker.io/${field('repository')}`].includes(usual('repository')) ||
    (isBrowser && field('repository') === SWAPPED_BROWSER);
  const repository = isUsual ? usual('repository') : field('repository');
  const tag = isBrowser && isUsual && field('tag') === 'latest' ? usual('tag') : field('tag');
  return field('digest') ? `${repository}@${field('digest')}` : `${repository}:${tag}`;
}

/** To the operator, a first part is a registry if it has a dot or a port. */
function inRegistry(image: string, registry: string | undefined): string {
  if (!registry) return image;
  const name = image.replace(/^docker\.io\/(library\/)?/, '').replace(/^([^/]*\.[^/]*|[^/]*:\d+|\[[^/]*)\//, '');
  return `${registry.replace(/\/+$/, '')}/${name}`;
}

/** The image that one of the operator's containers runs. */
export function imageOf({ name, settings }: OperatorContainer, instance: ClusterInstance): string {
  const { spec } = instance;
  const needsNode = spec.config?.mergeMode === 'merge' || spec.config?.format === 'json5';
  if (name === 'init-config' && !needsNode) return inRegistry(BUSYBOX, spec.registry);
  const image = imageAt(settings ? [...settings.map(String), 'image'] : (BORROWED[name] ?? AGENT_IMAGE), instance);
  return name === 'netbird' ? image : inRegistry(image, spec.registry);
}

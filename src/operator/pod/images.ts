import { SWAPPED_BROWSER } from '../fields/instance';
import type { ClusterInstance } from '../instance';
import type { OperatorContainer } from './containers';
import { defaultOf, settingOf } from './settings';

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

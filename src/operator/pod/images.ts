import type { InstanceSpec } from '../../../imports/openclaw';
import { textAt } from '../../data/values';
import { schemaAt, type Schema } from '../../kube/schema/schema';
import { orElse } from '../chart/installation';
import { SWAPPED_BROWSER } from '../fields/instance';
import type { PodContainer } from './pod';

const AGENT_IMAGE = ['image'];
const UV_IMAGE = ['runtimeDeps', 'uvImage'];
const BUSYBOX = 'docker.io/library/busybox:1.37';

/** The init containers that run another image than the agent's, and have no settings of their own. */
const BORROWED: Readonly<Record<string, readonly string[]>> = {
  'init-uv': UV_IMAGE,
  'init-python': UV_IMAGE,
  'init-tailscale-bin': ['tailscale', 'image'],
};

/** The image that a map of `repository`, `tag` and `digest` names. `schema` is the spec's, which has the defaults. */
export function imageAt(path: readonly string[], spec: InstanceSpec, schema: Schema): string {
  const usual = (key: string): string => textAt(schemaAt(schema, [...path, key]), ['default']) ?? '';
  const field = (key: string): string => orElse(textAt(spec, [...path, key]), usual(key));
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

/** The image that a container of an instance's pod runs. */
export function imageOf(container: PodContainer, spec: InstanceSpec, schema: Schema): string | undefined {
  const { name, path, isCustom } = container;
  if (isCustom) return container.image;
  const needsNode = spec.config?.mergeMode === 'merge' || spec.config?.format === 'json5';
  if (name === 'init-config' && !needsNode) return inRegistry(BUSYBOX, spec.registry);
  const image = imageAt(path ? [...path.slice(1).map(String), 'image'] : (BORROWED[name] ?? AGENT_IMAGE), spec, schema);
  return name === 'netbird' ? image : inRegistry(image, spec.registry);
}

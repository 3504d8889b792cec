import { compareText, isData, textAt, valueAt, without, type Data } from '../../data/values';
import { amountOf } from '../../kube/schema/formats';
import { schemaAt } from '../../kube/schema/schema';
import { AUTH_MODE_PATH } from '../agent';
import type { FieldTable } from '../fields/field';
import { INSTANCE_FIELDS } from '../fields/instance';
import type { ClusterInstance } from '../instance';
import { DATA_VOLUME, isScaled } from '../volumes';
import { workspacesOf } from '../workspaces';
import { watchedSecrets } from './credentials';
import { imageAt, isBlank, podOf, settingOf } from './pod';

// What the StatefulSet's pod template, and the hashes in it, are made from. The pod restarts when any of it changes.

type Input = (instance: ClusterInstance) => unknown;

/** What the manifests say is in a ConfigMap or a Secret. */
function contentOf({ find }: ClusterInstance, kind: 'ConfigMap' | 'Secret', name: string): unknown {
  const object = find(kind, name)?.object;
  if (kind === 'ConfigMap') return object && (object.data ?? {});
  if (object?.kind === kind) return { data: object.data, stringData: object.stringData };
  return isData(object?.spec) ? without(object.spec, ['refreshInterval']) : undefined;
}

/** `1Gi` and `1024Mi` are the same to the API server. */
function amountsAt(path: readonly string[], instance: ClusterInstance): number[] {
  const owner = ['spec', ...path.slice(0, -1)].join();
  const { requests, limits } = podOf(instance).containers.find((each) => each.path?.join() === owner)?.resources ?? {};
  return [requests, limits].flatMap((amounts) => Object.values(amounts ?? {}).map(amountOf));
}

/** The values of the fields that the table says the StatefulSet reads. */
function readFields(fields: FieldTable<ClusterInstance>, at: readonly string[], instance: ClusterInstance): Data {
  const { spec, schema } = instance;
  const written = valueAt(spec, at);
  const [parent, parentSchema] = [isData(written) ? written : {}, schemaAt(schema, at)];
  const entries = Object.entries(fields).map(([key, { reader, unless, fields: inner }]): [string, unknown] => {
    const path = [...at, key];
    if (unless.some((holds) => holds(instance, { path, value: parent[key], parent, parentSchema })))
      return [key, undefined];
    if (inner?.repository) return [key, imageAt(path, instance)];
    if (inner?.requests) return [key, amountsAt(path, instance)];
    if (inner) return [key, readFields(inner, path, instance)];
    return [key, reader === 'StatefulSet' ? settingOf(instance, path) : undefined];
  });
  return Object.fromEntries(entries.filter(([, value]) => !isBlank(value)));
}

/** The init script names each file. Only a ConfigMap's text is hashed, so new text in `initialFiles` restarts nothing. */
function workspaceInputs(instance: ClusterInstance): unknown {
  return workspacesOf({ workspace: instance.spec.workspace ?? {} })
    .map(([, { name = '', skills, initialFiles, initialDirectories = [], configMapRef }]) => {
      // Two ConfigMaps that the manifests lack are taken to differ.
      const shared = configMapRef && (contentOf(instance, 'ConfigMap', configMapRef.name) ?? configMapRef.name);
      const files = Object.keys({ ...(isData(shared) && shared), ...initialFiles }).sort(compareText);
      return { name, skills: skills ?? [], shared, files, folders: initialDirectories.toSorted(compareText) };
    })
    .sort((a, b) => compareText(a.name, b.name));
}

/** The origins that the operator adds to the agent's config, whether or not the Ingress is on. */
function controlUiOrigins({ spec: { config, gateway, networking } }: ClusterInstance): unknown {
  if (valueAt(config?.raw, ['gateway', 'controlUi', 'allowedOrigins']) !== undefined) return [];
  const { hosts = [], tls = [] } = networking?.ingress ?? {};
  const served = hosts.map(
    ({ host }) => `${tls.some((each) => each.hosts?.includes(host)) ? 'https' : 'http'}://${host}`,
  );
  return [...new Set([...served, ...(gateway?.controlUiOrigins ?? [])])].sort(compareText);
}

/** The operator deletes the StatefulSet to change these. */
function claimTemplate(instance: ClusterInstance): unknown {
  if (!isScaled(instance.spec) || !DATA_VOLUME.isOn(instance.spec)) return undefined;
  const field = (key: string): unknown => settingOf(instance, ['storage', 'persistence', key]);
  return [amountOf(String(field('size'))), field('storageClass'), field('accessModes')];
}

const fieldsOf =
  (at: string, ...keys: string[]): Input =>
  (instance) =>
    keys.map((key) => settingOf(instance, [at, ...key.split('.')]));

/** What the table does not tell, by the name that a reader knows it by. One named as a field takes that field's place. */
const OTHER_INPUTS: Readonly<Record<string, Input>> = {
  // It sets the number of replicas.
  suspended: () => undefined,
  image: (instance) => [imageAt(['image'], instance), fieldsOf('image', 'pullPolicy', 'pullSecrets')(instance)],
  // The block is hashed as it is written, and the text of the ConfigMap that it names is not.
  config: (instance) => [
    instance.spec.config?.raw,
    fieldsOf('config', 'configMapRef.name', 'configMapRef.key', 'format', 'mergeMode', 'forcePaths')(instance),
    textAt(instance.agentConfig, AUTH_MODE_PATH) === 'trusted-proxy',
  ],
  tailscale: (instance) =>
    instance.spec.tailscale?.enabled === true && [
      instance.spec.tailscale.resources,
      fieldsOf('tailscale', 'image.repository', 'image.tag', 'image.digest', 'mode', 'hostname')(instance),
      fieldsOf('tailscale', 'authKeySecretRef.name', 'authKeySecretKey', 'authSSO')(instance),
    ],
  workspace: (instance) => [workspaceInputs(instance), settingOf(instance, ['workspace', 'bootstrap', 'enabled'])],
  selfConfigure: fieldsOf('selfConfigure', 'enabled'),
  // The init script has lines for it even where there is no pack.
  skillPackUpdatePolicy: (instance) => settingOf(instance, ['skillPackUpdatePolicy']),
  'the origins of the control UI': controlUiOrigins,
  'the claims of its replicas': claimTemplate,
  'the content of a Secret': (instance) =>
    watchedSecrets(instance.name, instance.spec)
      .sort(compareText)
      .flatMap((secret) => contentOf(instance, 'Secret', secret) ?? []),
};

/** By the name of a field of the spec, or by a phrase. */
export function templateInputs(inCluster: ClusterInstance): Data {
  // The cluster defaults are in the spec already, and must not count as overriding it.
  const agentConfig = inCluster.isConfigJson ? inCluster.agentConfig : undefined;
  const instance = { ...inCluster, agentConfig, clusterDefaults: undefined };
  const others = Object.entries(OTHER_INPUTS).map(([name, input]): [string, unknown] => [name, input(instance)]);
  return { ...readFields(INSTANCE_FIELDS, [], instance), ...Object.fromEntries(others) };
}

function unknownFields(fields: FieldTable<ClusterInstance>, value: unknown, at: string): [string, unknown][] {
  return Object.entries(isData(value) ? value : {}).flatMap(([key, child]): [string, unknown][] => {
    if (!Object.hasOwn(fields, key)) return [[at + key, child]];
    const inner = fields[key]?.fields;
    return inner ? unknownFields(inner, child, `${at}${key}.`) : [];
  });
}

/** What may be in the template, in a release whose source was not read for it. */
export function possibleInputs({ spec }: ClusterInstance): Data {
  const workspaces = workspacesOf(spec).map(([, each]) => each);
  const replaces = workspaces.some((each) => each.fileUpdatePolicy === 'Replace' || each.managedFiles?.length);
  return {
    ...Object.fromEntries(unknownFields(INSTANCE_FIELDS, spec, '')),
    'the files that it replaces in its workspace': replaces
      ? workspaces.map(({ initialFiles, fileUpdatePolicy, managedFiles }) => [
          initialFiles,
          fileUpdatePolicy,
          managedFiles,
        ])
      : undefined,
  };
}

import type { InstanceSpec } from '../../../imports/openclaw';
import { compareText, isData, isList, textAt, valueAt, type Data } from '../../data/values';
import { amountOf } from '../../kube/schema/formats';
import { schemaAt, type Schema } from '../../kube/schema/schema';
import { AUTH_MODE_PATH } from '../agent';
import { GATEWAY_TOKEN_SUFFIX } from '../derived-names';
import type { FieldTable, InstanceSettings } from '../fields/field';
import { INSTANCE_FIELDS } from '../fields/instance';
import type { NamedSpec } from '../kinds';
import { BROWSER_VOLUME, DATA_VOLUME, isScaled } from '../volumes';
import { workspacesOf } from '../workspaces';
import { watchedSecrets } from './credentials';
import { imageAt } from './images';
import { podOf } from './pod';

// What the StatefulSet's pod template, and the hashes in it, are made from. The pod restarts when any of it changes.

/** An instance as the operator reads it: its spec has the cluster defaults in it. */
export interface ReconciledInstance extends NamedSpec {
  /** The spec's, with the CRD's defaults. */
  readonly schema: Schema;
  /** The agent's own config, if the manifests have it and the operator can parse it. */
  readonly agentConfig: unknown;
  /** What the manifests say is in a ConfigMap or Secret of its namespace. */
  readonly contentOf: (kind: 'ConfigMap' | 'Secret', name: string) => unknown;
}

type Input = (instance: ReconciledInstance) => unknown;

const probeDefaults = (probe: string, ...values: number[]): [string, Input][] =>
  ['initialDelaySeconds', 'periodSeconds', 'timeoutSeconds', 'failureThreshold'].map((key, index) => [
    `probes.${probe}.${key}`,
    () => values[index],
  ]);

/** Defaults that are in the operator's code, and not in its CRD. */
const WHEN_UNSET: ReadonlyMap<string, Input> = new Map<string, Input>([
  ...probeDefaults('liveness', 30, 10, 5, 3),
  ...probeDefaults('readiness', 5, 5, 3, 3),
  ...probeDefaults('startup', 5, 5, 3, 60),
  ['security.containerSecurityContext.runAsNonRoot', ({ spec }) => podOf(spec).securityContext.runAsNonRoot],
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

const isBlank = (value: unknown): boolean =>
  value === undefined || value === '' || ((isList(value) || isData(value)) && Object.keys(value).length === 0);

function valueOf(instance: ReconciledInstance, ...path: string[]): unknown {
  const value = valueAt(instance.spec, path);
  return isBlank(value)
    ? (schemaAt(instance.schema, path)?.default ?? WHEN_UNSET.get(path.join('.'))?.(instance))
    : value;
}

/** `1Gi` and `1024Mi` are the same to the API server. */
function amountsAt(path: readonly string[], spec: InstanceSpec): number[] {
  const owner = ['spec', ...path.slice(0, -1)].join();
  const { requests, limits } = podOf(spec).containers.find((each) => each.path?.join() === owner)?.resources ?? {};
  return [requests, limits].flatMap((amounts) => Object.values(amounts ?? {}).map(amountOf));
}

/** The values of the fields that the table says the StatefulSet reads. */
function readFields(fields: FieldTable<InstanceSettings>, at: readonly string[], instance: ReconciledInstance): Data {
  const { spec, schema, agentConfig } = instance;
  const settings = { spec, agentConfig, clusterDefaults: undefined };
  const written = valueAt(spec, at);
  const [parent, parentSchema] = [isData(written) ? written : {}, schemaAt(schema, at)];
  const entries = Object.entries(fields).map(([key, { reader, unless, fields: inner }]): [string, unknown] => {
    const path = [...at, key];
    if (unless.some((isUnread) => isUnread(settings, { path, value: parent[key], parent, parentSchema })))
      return [key, undefined];
    if (inner?.repository) return [key, imageAt(path, spec, schema)];
    if (inner?.requests) return [key, amountsAt(path, spec)];
    if (inner) return [key, readFields(inner, path, instance)];
    return [key, reader === 'StatefulSet' ? valueOf(instance, ...path) : undefined];
  });
  return Object.fromEntries(entries.filter(([, value]) => !isBlank(value)));
}

/** The init script names each file. Only a ConfigMap's text is hashed, so new text in `initialFiles` restarts nothing. */
function workspaceInputs({ spec, contentOf }: ReconciledInstance): unknown {
  return workspacesOf({ workspace: spec.workspace ?? {} })
    .map(([, { name = '', skills, initialFiles, initialDirectories = [], configMapRef }]) => {
      // Two ConfigMaps that the manifests lack are taken to differ.
      const shared = configMapRef && (contentOf('ConfigMap', configMapRef.name) ?? configMapRef.name);
      const files = Object.keys({ ...(isData(shared) && shared), ...initialFiles }).sort(compareText);
      return { name, skills: skills ?? [], shared, files, folders: initialDirectories.toSorted(compareText) };
    })
    .sort((a, b) => compareText(a.name, b.name));
}

/** The origins that the operator adds to the agent's config, whether or not the Ingress is on. */
function controlUiOrigins({ spec: { config, gateway, networking } }: ReconciledInstance): unknown {
  if (valueAt(config?.raw, ['gateway', 'controlUi', 'allowedOrigins']) !== undefined) return [];
  const { hosts = [], tls = [] } = networking?.ingress ?? {};
  const served = hosts.map(
    ({ host }) => `${tls.some((each) => each.hosts?.includes(host)) ? 'https' : 'http'}://${host}`,
  );
  return [...new Set([...served, ...(gateway?.controlUiOrigins ?? [])])].sort(compareText);
}

/** The operator deletes the StatefulSet to change these. */
function claimTemplate(instance: ReconciledInstance): unknown {
  if (!isScaled(instance.spec) || !DATA_VOLUME.isOn(instance.spec)) return undefined;
  const field = (key: string): unknown => valueOf(instance, 'storage', 'persistence', key);
  return [amountOf(String(field('size'))), field('storageClass'), field('accessModes')];
}

const fieldsOf =
  (at: string, ...keys: string[]): Input =>
  (instance) =>
    keys.map((key) => valueOf(instance, at, ...key.split('.')));

/** What the table does not tell, by the name that a reader knows it by. One named as a field takes that field's place. */
const OTHER_INPUTS: Readonly<Record<string, Input>> = {
  // It sets the number of replicas.
  suspended: () => undefined,
  image: (instance) => [
    imageAt(['image'], instance.spec, instance.schema),
    fieldsOf('image', 'pullPolicy', 'pullSecrets')(instance),
  ],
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
  workspace: (instance) => [workspaceInputs(instance), valueOf(instance, 'workspace', 'bootstrap', 'enabled')],
  selfConfigure: fieldsOf('selfConfigure', 'enabled'),
  // The init script has lines for it even where there is no pack.
  skillPackUpdatePolicy: (instance) => valueOf(instance, 'skillPackUpdatePolicy'),
  'the origins of the control UI': controlUiOrigins,
  'the claims of its replicas': claimTemplate,
  'the content of a Secret': ({ name, spec, contentOf }) =>
    watchedSecrets(name, spec)
      .sort(compareText)
      .flatMap((secret) => contentOf('Secret', secret) ?? []),
};

/** By the name of a field of the spec, or by a phrase. */
export function templateInputs(instance: ReconciledInstance): Data {
  const others = Object.entries(OTHER_INPUTS).map(([name, input]): [string, unknown] => [name, input(instance)]);
  return { ...readFields(INSTANCE_FIELDS, [], instance), ...Object.fromEntries(others) };
}

function unknownFields(fields: FieldTable<InstanceSettings>, value: unknown, at: string): [string, unknown][] {
  return Object.entries(isData(value) ? value : {}).flatMap(([key, child]): [string, unknown][] => {
    if (!Object.hasOwn(fields, key)) return [[at + key, child]];
    const inner = fields[key]?.fields;
    return inner ? unknownFields(inner, child, `${at}${key}.`) : [];
  });
}

/** What may be in the template, in a release whose source was not read for it. */
export function possibleInputs({ spec }: ReconciledInstance): Data {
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

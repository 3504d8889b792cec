import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { CommandError, errorCode, errorMessage } from '../../data/findings/command-error';
import { textAt, valueAt } from '../../data/values';
import { groupOf, NAME_LABEL, type KubeObject } from '../../kube/object';
import { FOREIGN_KINDS } from '../../network/kinds/foreign';
import { SQUID } from '../../network/proxy';
import { API_GROUP, CLUSTER_DEFAULTS_KIND, INSTANCE_KIND, PLURALS } from '../../operator/kinds';

/** Something that could not be read. */
export interface Gap {
  /** As kubectl and RBAC name it, such as `deployments.apps`. */
  readonly resource: string;
  /** Undefined for a read across the cluster. */
  readonly namespace?: string | undefined;
  /** `forbidden`, or else what kubectl said. */
  readonly reason: string;
}

/** The objects of one kind. A kind that the cluster does not serve has none. */
export interface Reading {
  readonly objects: readonly KubeObject[];
  /** The namespaces that were read, where the whole cluster could not be. */
  readonly only?: ReadonlySet<string> | undefined;
  readonly gaps: readonly Gap[];
}

/** What a cluster held when it was read. */
export type Snapshot = Readonly<
  Record<'instances' | 'policies' | 'deployments' | 'crds' | 'clusterDefaults' | 'foreignPolicies' | 'proxies', Reading>
>;

/** A kind of policy as kubectl and RBAC name it. */
export const policyResource = (policy: Pick<KubeObject, 'apiVersion' | 'kind'>): string =>
  `${policy.kind.toLowerCase().replace(/y$/, 'ie')}s.${groupOf(policy)}`;

export const FORBIDDEN = 'forbidden';

/** Whether an object that a reading lacks is really not there. Without a namespace: anywhere in the cluster. */
export function covers({ only }: Reading, namespace?: string): boolean {
  return only === undefined || (namespace !== undefined && only.has(namespace));
}

export interface ClusterOptions {
  /**
   * The kubeconfig file.
   * @default - the one that kubectl uses
   */
  readonly kubeconfig?: string | undefined;
  /**
   * A context of that file.
   * @default - the current one
   */
  readonly context?: string | undefined;
}

/** Where to look if the credential may not read across namespaces. */
type Fallback = Readonly<Record<'instances' | 'policies' | 'operator' | 'proxies', readonly string[]>>;

/** kubectl retries, and a credential plugin can wait for ever. Its own --request-timeout turns off its in-cluster config. */
const PROCESS_TIMEOUT_MS = 120_000;
const CALLS_AT_ONCE = 4;

const POLICIES = 'networkpolicies.networking.k8s.io';
const CRDS = 'customresourcedefinitions.apiextensions.k8s.io';
const INSTANCES = `${PLURALS[INSTANCE_KIND]}.${API_GROUP}`;
const CLUSTER_DEFAULTS = `${PLURALS[CLUSTER_DEFAULTS_KIND]}.${API_GROUP}`;
const OPERATOR_CRDS = Object.values(PLURALS).map((plural) => `${plural}.${API_GROUP}`);
const PROXY_PARTS = 'deployments.apps,services,configmaps';
const NOT_SERVED = 'the server does not serve it';

type KubectlReply = { readonly text: string; readonly reason?: undefined } | { readonly reason: string };

function reasonOf(error: unknown): string {
  if (errorCode(error) === 'ENOENT')
    throw new CommandError('kubectl is not on PATH. Install it: doctor reads the cluster through it.');
  if (valueAt(error, ['killed']) === true) return `no answer in ${PROCESS_TIMEOUT_MS / 1000} seconds`;
  const lines = textAt(error, ['stderr'])?.split('\n') ?? [];
  // The lines that start with a severity and a date are its log of retries.
  const said = lines
    .filter((line) => !/^[EWI]\d{4} /.test(line))
    .join(' ')
    .trim();
  if (said.includes('(Forbidden)')) return FORBIDDEN;
  if (/doesn't have a resource type|could not find the requested resource/.test(said)) return NOT_SERVED;
  return said.replace(/^error: |[.?]$/gi, '') || errorMessage(error).trim();
}

/** The only way to the cluster, and it can only get. */
async function get({ kubeconfig, context }: ClusterOptions, ...args: string[]): Promise<KubectlReply> {
  const flags = Object.entries({ kubeconfig, context }).flatMap(([flag, value]) =>
    value === undefined ? [] : [`--${flag}=${value}`],
  );
  const limits = { timeout: PROCESS_TIMEOUT_MS, maxBuffer: Infinity };
  return promisify(execFile)('kubectl', ['get', ...args, ...flags], limits).then(
    ({ stdout }) => ({ text: stdout }),
    (error: unknown) => ({ reason: reasonOf(error) }),
  );
}

function readingOf(answer: KubectlReply, resource: string, namespace?: string): Reading {
  const { reason } = answer;
  if (reason === NOT_SERVED && resource !== POLICIES) return { objects: [], gaps: [] };
  if (reason !== undefined) return { objects: [], only: new Set(), gaps: [{ resource, namespace, reason }] };
  try {
    const { items } = JSON.parse(answer.text || '{"items": []}') as { items: KubeObject[] };
    return { objects: [...items], gaps: [] };
  } catch {
    return readingOf({ reason: 'kubectl printed something other than a JSON list' }, resource, namespace);
  }
}

async function readEach<T>(items: readonly T[], read: (item: T) => Promise<Reading>): Promise<Reading> {
  const readings: Reading[] = [];
  for (let start = 0; start < items.length; start += CALLS_AT_ONCE) {
    readings.push(...(await Promise.all(items.slice(start, start + CALLS_AT_ONCE).map(read))));
  }
  return { objects: readings.flatMap(({ objects }) => objects), gaps: readings.flatMap(({ gaps }) => gaps) };
}

/** One call, or else one for each of `namespaces` if the credential is confined. */
async function list(
  options: ClusterOptions,
  resource: string,
  namespaces: readonly string[] = [],
  ...flags: string[]
): Promise<Reading> {
  const answer = await get(options, resource, '--all-namespaces', '--output=json', ...flags);
  if (answer.reason !== FORBIDDEN || namespaces.length === 0) return readingOf(answer, resource);
  const reading = await readEach(namespaces, async (namespace) =>
    readingOf(await get(options, resource, `--namespace=${namespace}`, '--output=json', ...flags), resource, namespace),
  );
  const failed = new Set(reading.gaps.map(({ namespace }) => namespace));
  return { ...reading, only: new Set(namespaces.filter((namespace) => !failed.has(namespace))) };
}

async function listForeign(options: ClusterOptions, namespaces: readonly string[]): Promise<Reading> {
  // As a table, which the server makes: a cluster's CRDs in full can run to many megabytes.
  const table = await get(options, CRDS, '--no-headers');
  const installed = table.reason === undefined ? new Set(table.text.split(/\s+/)) : undefined;
  return readEach(
    FOREIGN_KINDS.filter((kind) => installed?.has(policyResource(kind)) ?? true),
    (kind) => list(options, policyResource(kind), kind.scope === 'namespace' ? namespaces : []),
  );
}

/** Reads all that the diagnoses need, in a number of calls that does not grow with the instances. */
export async function readCluster(options: ClusterOptions, fallback: Fallback): Promise<Snapshot> {
  // Alone and first: every cluster serves it, and a credential plugin then asks for a login only once.
  const policies = await list(options, POLICIES, fallback.policies);
  const failure = policies.gaps.find(({ namespace, reason }) => namespace === undefined && reason !== FORBIDDEN);
  if (failure) {
    throw new CommandError(
      `The cluster could not be read: ${failure.reason}. Check --kubeconfig, --context and your login.`,
    );
  }
  const [instances, deployments, clusterDefaults, crds, foreignPolicies, proxies] = await Promise.all([
    list(options, INSTANCES, fallback.instances),
    list(options, 'deployments.apps', fallback.operator),
    list(options, CLUSTER_DEFAULTS),
    get(options, CRDS, ...OPERATOR_CRDS, '--ignore-not-found', '--output=json'),
    listForeign(options, fallback.policies),
    fallback.proxies.length > 0
      ? list(options, PROXY_PARTS, fallback.proxies, `--selector=${NAME_LABEL}=${SQUID.appName}`)
      : { objects: [], gaps: [] },
  ]);
  if (policies.only?.size === 0 && instances.only?.size === 0) {
    throw new CommandError(
      `This credential can read neither ${INSTANCES} nor ${POLICIES}, so there is nothing to compare. Grant it list on both, or choose another with --context.`,
    );
  }
  return { policies, instances, deployments, clusterDefaults, crds: readingOf(crds, CRDS), foreignPolicies, proxies };
}

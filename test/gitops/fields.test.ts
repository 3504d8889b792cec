import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import type { Path } from '../../src/data/findings/place';
import { valueAt } from '../../src/data/values';
import type { Schema } from '../../src/kube/schema/schema';
import { unusedFields, type FieldReader, type FieldTable } from '../../src/operator/fields/field';
import { INSTANCE_FIELDS } from '../../src/operator/fields/instance';
import { instanceSpec } from '../../src/operator/schema/instance-spec';
import { until } from '../cluster/support/server';
import { checkEach, prepare, reconcileAll } from './support/agents';
import { useOperatedCluster } from './support/operated-cluster';
import { valuesOf } from './support/random-specs';

// The table of fields against the real operator: a field changes the object that it names, and an unread one changes none.

/** Errors about a spec that is unsafe, and that the cluster takes all the same. */
const UNSAFE = [
  'not-isolated',
  'ingress-without-tls',
  'ignored-ingress-protection',
  'terminal-without-login',
  'service-account-taken-over',
  'empty-list-allows-all',
  'agent-reaches-node',
];

const COLLECTIONS: Partial<Record<FieldReader, string>> = {
  ConfigMap: 'api/v1/configmaps',
  CronJob: 'apis/batch/v1/cronjobs',
  HorizontalPodAutoscaler: 'apis/autoscaling/v2/horizontalpodautoscalers',
  HTTPRoute: 'apis/gateway.networking.k8s.io/v1/httproutes',
  Ingress: 'apis/networking.k8s.io/v1/ingresses',
  NetworkPolicy: 'apis/networking.k8s.io/v1/networkpolicies',
  PersistentVolumeClaim: 'api/v1/persistentvolumeclaims',
  PodDisruptionBudget: 'apis/policy/v1/poddisruptionbudgets',
  PrometheusRule: 'apis/monitoring.coreos.com/v1/prometheusrules',
  Role: 'apis/rbac.authorization.k8s.io/v1/roles',
  Secret: 'api/v1/secrets',
  Service: 'api/v1/services',
  ServiceAccount: 'api/v1/serviceaccounts',
  ServiceMonitor: 'apis/monitoring.coreos.com/v1/servicemonitors',
  StatefulSet: 'apis/apps/v1/statefulsets',
};

const on = { enabled: true };
const digest = `sha256:${'b'.repeat(64)}`;
const files = { configMapRef: { name: 'files' } };
const host = 'agent.example.com';

/** Each top-level key with its features on, and the fields that its other fields need beside them. */
const SWITCHED_ON: Record<string, object> = {
  availability: { autoScaling: on },
  backup: { schedule: '0 1 * * *' },
  chromium: { ...on, persistence: on },
  networking: {
    service: {
      ports: [
        { name: 'other', port: 80 },
        { name: 'gateway', port: 18789 },
      ],
    },
    ingress: { ...on, className: 'nginx', hosts: [{ host }], security: { basicAuth: on, rateLimiting: on } },
    httpRoute: { ...on, parentRefs: [{ name: 'edge' }] },
  },
  observability: { metrics: { serviceMonitor: on, prometheusRule: on, grafanaDashboard: on } },
  ollama: on,
  probes: { diskReadiness: on },
  security: {
    caBundle: { configMapName: 'bundle' },
    rbac: { additionalRules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['watch'] }] },
  },
  selfConfigure: { ...on, allowedActions: ['config'] },
  tailscale: { ...on, authKeySecretRef: { name: 'tailnet' } },
  webTerminal: on,
  workspace: { additionalWorkspaces: [{ name: 'second' }] },
};

/** Where one field cannot be changed alone, or no random value fits: the spec before, and after. */
const PAIRS: Record<string, [object, object]> = {
  'config.configMapRef.name': [{}, { config: { configMapRef: { name: 'a', key: 'a' } } }],
  'config.configMapRef.key': ['a', 'b'].map((key) => ({ config: { configMapRef: { name: 'a', key } } })) as [
    object,
    object,
  ],
  suspended: [{ suspended: false }, { suspended: true }],
  'workspace.configMapRef.name': [{}, { workspace: files }],
  'workspace.additionalWorkspaces.configMapRef.name': [
    { workspace: SWITCHED_ON.workspace },
    { workspace: { additionalWorkspaces: [{ name: 'second', ...files }] } },
  ],
  'config.forcePaths': [{ config: { mergeMode: 'merge' } }, { config: { mergeMode: 'merge', forcePaths: ['a'] } }],
  'security.networkPolicy.additionalEgress': [
    {},
    { security: { networkPolicy: { additionalEgress: [{ ports: [{ port: 80 }] }] } } },
  ],
  'security.caBundle.secretName': [{}, { security: { caBundle: { secretName: 'a' } } }],
  'security.rbac.additionalRules.apiGroups': ['', 'apps'].map((group) => ({
    security: {
      rbac: { additionalRules: [{ apiGroups: [group], resources: [group ? 'deployments' : 'pods'], verbs: ['get'] }] },
    },
  })) as [object, object],
};

/** These make the operator call a registry, or wait for a Job. */
const NOT_TRIED = /^(autoUpdate|restoreFrom|skillPackUpdatePolicy)\b/;

interface Row {
  name: string;
  path: Path;
  reader: FieldReader;
  schema: Schema;
}

function rowsOf(table: FieldTable<any>, { properties = {} }: Schema, at: Path = []): Row[] {
  return Object.entries(properties).flatMap(([key, schema]) => {
    const { fields, reader } = table[key]!;
    const path = [...at, key];
    if (fields) return schema.items ? rowsOf(fields, schema.items, [...path, 0]) : rowsOf(fields, schema, path);
    const name = path.filter((step) => step !== 0).join('.');
    return COLLECTIONS[reader] && !NOT_TRIED.test(name) ? { name, path, reader, schema } : [];
  });
}

function withValue(root: any, [step, ...rest]: Path, value: unknown): any {
  if (step === undefined) return value;
  const copy = structuredClone(root ?? (typeof step === 'number' ? [] : {}));
  copy[step] = withValue(copy[step], rest, value);
  return copy;
}

/** Two sound specs that differ in one field, or the same one twice if no value is sound. */
function pairFor({ name, path, schema }: Row): [object, object] {
  if (PAIRS[name]) return PAIRS[name];
  const [key] = path as [string];
  const before = SWITCHED_ON[key] ? { [key]: SWITCHED_ON[key] } : {};
  const was = valueAt(before, path) ?? schema.default;
  const flipped = [!(was ?? key === 'security')];
  const values =
    schema.type === 'boolean' ? flipped : fc.sample(valuesOf(schema, name, 1000), { seed: 1, numRuns: 12 });
  // The operator has defaults of its own for these.
  const fresh = /(Seconds|Threshold)$/.test(name)
    ? [7]
    : /(cpu|memory)$/.test(name)
      ? ['91m', '1001m', '91Mi', '1025Mi']
      : values;
  const afters = fresh.filter((value) => !isDeepStrictEqual(value, was)).map((value) => withValue(before, path, value));
  const sound = checkEach(afters).findIndex((findings) =>
    findings.every(
      ({ severity, rule }) => rule !== 'invalid-derived-object' && (severity !== 'error' || UNSAFE.includes(rule)),
    ),
  );
  return [before, afters[sound] ?? before];
}

/** Full of fields that are not read. */
const UNREAD = [
  {
    image: { tag: '1.2.3', digest },
    config: { configMapRef: { name: 'a' }, raw: { a: 1 } },
    observability: { logging: { level: 'debug', format: 'text' }, metrics: { enabled: false, port: 9000 } },
    workspace: { initialFiles: { 'ENVIRONMENT.md': 'a', 'BOOTSTRAP.md': 'a', 'selfconfig.sh': 'a' } },
    selfConfigure: SWITCHED_ON.selfConfigure,
    storage: { persistence: { existingClaim: 'a', size: '3Gi', storageClass: 'a' } },
    backup: { retentionDays: 30 },
    chromium: { ...on, image: { repository: 'ghcr.io/browserless/chromium' }, persistence: { size: '3Gi' } },
    ollama: { models: ['a'] },
    probes: { readiness: { enabled: false, periodSeconds: 7 }, diskReadiness: on },
    security: { networkPolicy: { enabled: false, allowDNS: false } },
    networking: {
      ingress: {
        ...on,
        className: 'alb',
        hosts: [{ host }],
        security: { forceHTTPS: true, enableHSTS: true, basicAuth: { ...on, existingSecret: 'a' }, rateLimiting: on },
      },
    },
  },
  {
    config: { raw: { gateway: { controlUi: { allowedOrigins: [] }, auth: { allowTailscale: false } } } },
    gateway: { controlUiOrigins: [`https://${host}`] },
    tailscale: { ...on, authSSO: true, authKeySecretKey: 'a' },
    chromium: { ...on, image: { tag: 'latest' } },
    availability: { autoScaling: on, podDisruptionBudget: { enabled: false, maxUnavailable: 2 } },
    storage: { persistence: { existingClaim: 'a' } },
    security: { rbac: { createServiceAccount: false, serviceAccountAnnotations: { a: 'b' } } },
    networking: { ingress: { hosts: [{ host }], className: 'nginx' }, httpRoute: { hostnames: [host] } },
  },
  {
    networking: {
      ingress: {
        ...on,
        className: 'nginx',
        hosts: [{ host }],
        annotations: {
          'nginx.ingress.kubernetes.io/proxy-read-timeout': '60',
          'nginx.ingress.kubernetes.io/configuration-snippet': 'a',
        },
      },
    },
    storage: { persistence: { enabled: false } },
    backup: { schedule: '0 1 * * *', serviceAccountName: 'a' },
  },
];

const unreadIn = (spec: any) =>
  unusedFields(spec, instanceSpec, INSTANCE_FIELDS, {
    spec,
    clusterDefaults: undefined,
    agentConfig: spec.config?.raw,
  });

const withoutUnread = (spec: object) =>
  unreadIn(spec).reduce((rest, { path }) => withValue(rest, path, undefined), spec);

const cluster = useOperatedCluster();
const rows = rowsOf(INSTANCE_FIELDS, instanceSpec).map((row) => ({ ...row, pair: pairFor(row) }));
const specs = [...rows.flatMap(({ pair }) => pair), ...UNREAD, ...UNREAD.map(withoutUnread)];
const distinct = [...new Set(specs.map((spec) => JSON.stringify(spec)))];
const nameOf = (spec: object) => `x${distinct.indexOf(JSON.stringify(spec))}x`;
const live: Record<string, any[]> = {};

/** What differs between any two instances. */
const INCIDENTAL =
  /^(uid|resourceVersion|generation|creationTimestamp|managedFields|ownerReferences|status|clusterIPs?|token|auth|password|openclaw\.rocks\/.*-hash)$/;

function objectsOf(spec: object, kind: string) {
  const name = nameOf(spec);
  const objects = live[kind]!.filter(({ metadata }) => metadata.name.startsWith(name));
  const text = JSON.stringify(objects, (key, value) => (INCIDENTAL.test(key) ? undefined : value));
  return JSON.parse(text.replaceAll(name, 'NAME').replace(/(?<=token\\": \\")\w+/g, ''));
}

beforeAll(() => prepare(cluster, 'agents'));

// First, since a change of the defaults has the operator pass over every instance again.
it("passes over the cluster defaults' tag, and runs their digest over an instance's tag", async () => {
  const imageUnder = async (name: string, image: object, spec: object) => {
    // The operator reads the defaults from a cache. This variable shows when that has them.
    const marker = { name: 'DEFAULTS', value: name };
    const defaults = {
      apiVersion: 'openclaw.rocks/v1alpha1',
      kind: 'OpenClawClusterDefaults',
      metadata: { name: 'cluster' },
      spec: { image, env: [marker] },
    };
    await cluster.api.put([defaults]);
    await reconcileAll(cluster, 'agents', { [name]: spec });
    const agent = async () => (await cluster.get('StatefulSet', `agents/${name}`))?.spec.template.spec.containers[0];
    const hasMarker = async () => (await agent())?.env.some((each: object) => isDeepStrictEqual(each, marker)) ?? false;
    await until(`the defaults to reach ${name}`, hasMarker);
    const result = (await agent()).image;
    await cluster.api.remove([defaults]);
    await until(`the defaults to leave ${name}`, async () => !(await hasMarker()));
    return result;
  };
  expect(await imageUnder('plain', { tag: '1.2.3' }, {})).toMatch(/:latest$/);
  expect(await imageUnder('tagged', { digest }, { image: { tag: '1.2.3' } })).toContain(digest);
});

describe('the operator', () => {
  beforeAll(async () => {
    const byName = Object.fromEntries(distinct.map((text, index) => [`x${index}x`, JSON.parse(text)]));
    expect(await reconcileAll(cluster, 'agents', byName)).toEqual({});
    for (const [kind, path] of Object.entries(COLLECTIONS)) live[kind] = await cluster.api.list(`/${path}`);
  }, 1_800_000);

  it('puts each field into the kind of object that the table names', () => {
    expect(rows.length).toBeGreaterThan(180);
    const unchanged = rows.filter(({ pair: [before, after], reader }) =>
      isDeepStrictEqual(objectsOf(before, reader), objectsOf(after, reader)),
    );
    expect(unchanged.map(({ name, reader }) => `${name} left the ${reader} as it was`)).toEqual([]);
  });

  it.each(UNREAD)('builds the same objects without the fields that the table says are not read (%#)', (spec) => {
    expect(unreadIn(spec).length).toBeGreaterThan(3);
    for (const kind of Object.keys(COLLECTIONS))
      expect(objectsOf(spec, kind), kind).toEqual(objectsOf(withoutUnread(spec), kind));
  });
});

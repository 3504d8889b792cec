import fc from 'fast-check';
import type { Schema } from '../../../src/kube/schema/schema';

// Specs that follow the CRD's schema, with values that people write and, now and then, one that they should not.

/** With these the operator would call a registry or wait for a Job, or a cluster needs a flag or a driver. */
const LEFT_OUT = new RegExp(
  [
    '^(autoUpdate|restoreFrom)$',
    '(privileged|procMount|windowsOptions|resources\\.claims|volumeDevices)$',
    'Volumes\\.(?!(name|secret|configMap|projected|downwardAPI|emptyDir|persistentVolumeClaim|hostPath|nfs|csi)\\b)',
    'clusterTrustBundle$',
  ].join('|'),
);

/** Fields that the schema lets one leave out, and that most values need. */
const USUAL =
  /(enabled|(sidecars|initContainers)\.image|(Ref|configMap|sources\.secret)\.name|secretName|ingress\.(hosts|className)|caBundle\.configMapName|exec\.command)$/;

/** Maps that take one of their keys. */
const CHOICE = /(valueFrom|envFrom|Probe|postStart|preStop|Volumes|sources)$/;

const digest = `sha256:${'a'.repeat(64)}`;

/** By the end of the dotted path: sound values, then doubtful ones. */
const VALUES: [RegExp, unknown[], unknown[]?][] = [
  [/enabled$/, [true, true, true, false]],
  [/config\.raw$/, [{ agents: { defaults: { workspace: 'a' } } }]],
  [/initialFiles\.key$/, ['SOUL.md', 'docs/a.md', 'BOOTSTRAP.md', 'ENVIRONMENT.md'], ['My Notes.md', 'é.md']],
  [/(requests|limits)\.key$/, ['cpu', 'memory'], ['gpu', 'nvidia.com/gpu']],
  [/[aA]nnotations\.key$/, ['a', 'nginx.ingress.kubernetes.io/proxy-read-timeout'], ['kubernetes.io/ingress.class']],
  [/cpu$/, ['100m', '500m', '1'], ['8', '-1', '']],
  [/(memory|[sS]ize|sizeLimit|minFree|(requests|limits)\.value)$/, ['64Mi', '2Gi', '3Gi'], ['8Gi', '0', '-1']],
  [/divisor$/, ['1'], ['3']],
  [/digest$/, [digest]],
  [/accessModes$/, ['ReadWriteMany', 'ReadWriteOnce'], ['ReadWriteOncePod']],
  [/(CIDRs|cidr)$/, ['10.0.0.0/8', '192.0.2.0/24']],
  [/(interval|timeout)$/, ['10m', '1h']],
  [/schedule$/, ['0 2 * * *', '0 3 * * *']],
  [/skills$/, ['weather', 'npm:a']],
  [/className$/, ['nginx', 'traefik', 'alb'], ['']],
  [/(host|hosts|hostnames)$/, ['a.example.com', '*.example.com'], ['192.0.2.1', '']],
  [/(paths|httpGet|hostPath|nfs|diskReadiness)\.path$/, ['/a', '/b'], ['a', '/a//b', '/a/..', '']],
  [/mountPath$/, ['/a', '/b', '/app/skills'], ['/tmp', '/tmp/', '/operator-config', '/tailscale-bin', '']],
  [/Mounts\.name$/, ['data', 'tmp', 'config'], ['a', 'skills-tmp', 'chromium-data']],
  [/(hostPort|[cC]ontainerPort|targetPort|\.port)$/, [8080, 9090, 18789], [18790, 4318]],
  [/protocol$/, ['TCP', 'UDP']],
  [/hostIP$/, ['127.0.0.1']],
  [/imagePullPolicy$/, ['Always', 'Never'], ['always']],
  [/(sidecars|initContainers)\.restartPolicy$/, ['Always'], ['Never']],
  [/resizePolicy\.restartPolicy$/, ['NotRequired'], ['RestartContainer', 'a']],
  [/resourceName$/, ['cpu', 'memory'], ['a']],
  [/terminationMessagePolicy$/, ['File'], ['file']],
  [/mountPropagation$/, ['None', 'HostToContainer'], ['Bidirectional', 'a']],
  [/recursiveReadOnly$/, ['Disabled'], ['Enabled', 'a']],
  [/scheme$/, ['HTTP', 'HTTPS'], ['http']],
  [/fieldPath$/, ['metadata.name', "metadata.labels['a']"], ['status.podIP', 'metadata.labels', 'a']],
  [/apiVersion$/, ['v1'], ['v2']],
  [/\.resource$/, ['limits.cpu', 'requests.memory'], ['cpu']],
  [/Profile\.type$/, ['RuntimeDefault', 'Unconfined'], ['Localhost', 'a']],
  [/hostPath\.type$/, ['Directory'], ['Folder']],
  [/([mM]ode)$/, [0o400, 0o644], [644]],
  [/expirationSeconds$/, [3600], [60]],
  [/(add|drop)$/, ['ALL', 'NET_BIND_SERVICE'], ['CAP_SYS_ADMIN']],
  [/tolerations\.operator$/, ['Equal', 'Exists'], ['In']],
  [/operator$/, ['In', 'Exists'], ['Gt', 'Equal']],
  [/matchFields\.key$/, ['metadata.name'], ['a']],
  [/effect$/, ['NoSchedule', 'NoExecute'], ['noSchedule']],
  [/whenUnsatisfiable$/, ['DoNotSchedule', 'ScheduleAnyway'], ['a', '']],
  [/node(Affinity|Taints)Policy$/, ['Honor', 'Ignore'], ['a']],
  [/apiGroups$/, ['']],
  [/Rules\.resources$/, ['pods', 'configmaps'], ['nodes']],
  [/verbs$/, ['get', 'list'], ['*']],
];

const BY_TYPE: Record<string, [unknown[], unknown[]?]> = {
  string: [
    ['a', 'b'],
    ['', 'A b', '/a', '../a'],
  ],
  integer: [
    [1, 2, 3],
    [0, -1, 70_000],
  ],
  boolean: [[true, false]],
};

/** One value in `rarity` is doubtful, and one usual field in as many is left out. */
export function valuesOf(schema: Schema, path: string, rarity = 12): fc.Arbitrary<any> {
  const below = (child: Schema, key: string) => valuesOf(child, path ? `${path}.${key}` : key, rarity);
  const mostly = (usual: fc.Arbitrary<any>, rare: fc.Arbitrary<any>) =>
    fc.oneof({ weight: rarity, arbitrary: usual }, { weight: 1, arbitrary: rare });
  const { properties, items, additionalProperties: values, required = [] } = schema;
  if (items) return fc.array(valuesOf(items, path, rarity), { minLength: 1, maxLength: 2 });
  if (typeof values === 'object')
    return fc.dictionary(below({ type: 'string' }, 'key'), below(values, 'value'), {
      minKeys: 1,
      maxKeys: 2,
      noNullPrototype: true,
    });
  if (properties) {
    const keys = Object.keys(properties).filter((key) => !LEFT_OUT.test(path ? `${path}.${key}` : key));
    const children = Object.fromEntries(keys.map((key) => [key, below(properties[key]!, key)]));
    const some = (from: string[], minLength: number, most: number) =>
      fc.subarray(from, { minLength: Math.min(minLength, from.length), maxLength: Math.min(most, from.length) });
    const [maps, scalars] = [true, false].map((isMap) => keys.filter((key) => !properties[key]!.properties !== isMap));
    const sound = CHOICE.test(path)
      ? fc.tuple(some(maps!, 1, 1), some(scalars!, 0, 1))
      : fc.tuple(some(keys, 1, 3), fc.constant(keys.filter((key) => USUAL.test(`${path}.${key}`))));
    return mostly(sound, fc.tuple(some(keys, 0, 3))).chain((chosen) =>
      fc.record(Object.fromEntries([...required, ...chosen.flat()].map((key) => [key, children[key]!])), {
        noNullPrototype: true,
      }),
    );
  }
  const [, ...listed] = VALUES.find(([end]) => end.test(path)) ?? [];
  const [sound, doubtful] = schema.enum
    ? [[...schema.enum]]
    : listed.length > 0
      ? listed
      : BY_TYPE[schema.type ?? 'string']!;
  return doubtful ? mostly(fc.constantFrom(...sound!), fc.constantFrom(...doubtful)) : fc.constantFrom(...sound!);
}

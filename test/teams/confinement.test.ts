import fc from 'fast-check';
import { expect, it } from 'vitest';
import { matchers } from '../../src/commands/testing/vitest';
import { pathsWhere, valueAt } from '../../src/data/values';
import {
  binding,
  CLOSED,
  deployment,
  errorsIn,
  externalSecret,
  networkPolicy,
  object,
  opening,
  renderTeam,
} from './support';

expect.extend(matchers);

/** Mostly what is allowed, so that many files render. */
const usually = (fine, ...others) => fc.oneof({ weight: 6, arbitrary: fc.constant(fine) }, fc.constantFrom(...others));

const namespace = usually('support', 'research', 'ops', undefined);
const cidr = usually('8.8.8.0/24', '169.254.169.254/32', '0.0.0.0/0', '10.0.0.0/8', 'fe80::/10');
const port = usually(443, 22, 80);
const rawEgress = fc.tuple(cidr, port).map(([cidr, port]) => [{ to: [{ ipBlock: { cidr } }], ports: [{ port }] }]);
const securityContext = usually({ runAsUser: 1000 }, { privileged: true }, { capabilities: { add: ['NET_ADMIN'] } });
const volume = usually({ emptyDir: {} }, { hostPath: { path: '/' } }, { nfs: { server: '10.0.0.1', path: '/' } });
const rule = fc.record({
  apiGroups: fc.constant(['networking.k8s.io']),
  resources: fc.constant(['networkpolicies']),
  verbs: usually(['get'], ['delete'], ['*']),
});

const spec = fc.oneof(
  fc.constant({ selfConfigure: { enabled: false } }),
  rawEgress.map((additionalEgress) => ({ security: { networkPolicy: { additionalEgress } } })),
  usually(true, false).map((enabled) => ({ security: { networkPolicy: { enabled } } })),
  usually('203.0.113.0/24', '0.0.0.0/0').map((cidr) => ({
    security: { networkPolicy: { allowedIngressCIDRs: [cidr] } },
  })),
  securityContext.map((securityContext) => ({ sidecars: [{ name: 'helper', image: 'a:1', securityContext }] })),
  volume.map((source) => ({ extraVolumes: [{ name: 'extra', ...source }] })),
  rule.map((each) => ({ security: { rbac: { additionalRules: [each] } } })),
  usually('prometheus.io/scrape', 'k8s.v1.cni.cncf.io/networks').map((key) => ({ podAnnotations: { [key]: 'a' } })),
);

const supplementalPolicies = fc
  .record({
    egress: usually([{ namespace: 'observability' }], [{ namespace: 'lab' }], 'anywhere').map((to) => [
      { to, ports: [80] },
    ]),
    ingress: usually([{ namespace: 'portal' }], 'anywhere').map((from) => [{ from, ports: ['gateway'] }]),
  })
  .map((rules) => opening(rules).supplementalPolicies);

const settings = {
  namespace,
  application: usually(undefined, 'own', 'shared'),
  policy: usually(undefined, 'operator', 'static'),
  egress: usually(undefined, { https: 'anywhere', dns: 'anywhere' }, { https: 'none' }),
  prune: fc.boolean(),
  supplementalPolicies,
  spec,
};

const kind = usually(
  ['ConfigMap', 'v1'],
  ['Namespace', 'v1'],
  ['ClusterIssuer', 'cert-manager.io/v1'],
  ['GitRepo', 'fleet.cattle.io/v1'],
);

const objects = fc.oneof(
  rawEgress.map((egress) => [networkPolicy({ policyTypes: ['Egress'], egress })]),
  fc.tuple(kind, namespace).map(([[kind, version], at]: any) => [object(kind, at, version)]),
  fc
    .tuple(usually({}, { hostNetwork: true }), usually([CLOSED], []))
    .map(([pod, policies]) => [deployment(pod), ...policies]),
  usually('support/a', 'research/a').map((key) => [externalSecret({ dataFrom: [{ extract: { key } }] })]),
  usually('view', 'admin').map((name) => [binding('ClusterRole', name, { kind: 'ServiceAccount', name: 'a' })]),
);

const WAIVED = [
  'not-isolated',
  'outside-team',
  'team-ceiling',
  'every-address',
  'rbac-escalation',
  'privilege-refused',
];

const files = fc.record(
  {
    instanceDefaults: fc.record(settings, { requiredKeys: [] }),
    instances: fc.uniqueArray(
      fc.record({ name: fc.constantFrom('a', 'librarian'), ...settings }, { requiredKeys: ['name'] }),
      {
        selector: ({ name }) => name,
        minLength: 1,
      },
    ),
    objects,
    waive: fc.subarray(WAIVED).map((rules) => rules.map((rule) => ({ rule, reason: 'None.' }))),
  },
  { requiredKeys: ['instances'] },
);

/** The keys and texts by which the files above reach the node, another team's entry or power over policies. */
const DANGERS = [
  'privileged',
  'NET_ADMIN',
  'hostPath',
  'nfs',
  'hostNetwork',
  'k8s.v1.cni.cncf.io/networks',
  'delete',
  '*',
  'admin',
  'research/a',
  'GitRepo',
];

it("with no guardrail, a team's file that renders reaches nothing beyond its ceiling, and changes no byte outside its own", () => {
  const outside = ({ files }) =>
    Object.entries(files).filter(([path]) => !/\/support\/|argocd\/(ns\.support|app\.own)\.yaml$/.test(path));
  const before = outside(renderTeam({}));
  let rendered = 0;
  fc.assert(
    fc.property(files, (file) => {
      const result = renderTeam(file);
      if (errorsIn(result).length > 0) return;
      rendered++;
      expect(outside(result)).toEqual(before);
      const own = result.objects.filter(({ metadata }) => metadata.namespace === 'support');
      const dangers = pathsWhere(own, (value, path) =>
        [value, path.at(-1)].some((each) => DANGERS.includes(each as string)),
      );
      expect(dangers.map((path) => [path, valueAt(own, path)])).toEqual([]);
      for (const { kind, metadata } of own.filter(({ kind }) => ['OpenClawInstance', 'Deployment'].includes(kind))) {
        const pod = `support/${metadata.name}`;
        for (const to of ['169.254.169.254', 'fe80::1', 'lab']) expect(result.objects).toDeny(pod, to, 'all');
        expect(result.objects).toDeny(pod, '10.0.0.1', 10250);
        expect(result.objects).toDeny(pod, '8.8.8.8', 22);
        if (kind === 'OpenClawInstance') expect(result.objects).toDeny('8.8.8.8', pod, 'all');
      }
    }),
    { seed: 1, numRuns: 200 },
  );
  expect(rendered).toBeGreaterThan(20);
});

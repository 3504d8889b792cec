import { describe, expect, it } from 'vitest';
import { support } from '../support/render';
import { examine, fromNamespace, policy, type Live } from './live';

const portal = { security: { networkPolicy: { allowedIngressNamespaces: ['portal'] } } };
const STATIC = { instances: [support(portal)] };
const BY_OPERATOR = { instances: [support(portal, { policy: 'operator' })] };
const ELSEWHERE = { ...STATIC, operator: { install: false } };

const instanceOf = (live: Live) => live.find('OpenClawInstance');
const operatorOf = (live: Live) => live.find('Deployment');
const containerOf = (live: Live) => operatorOf(live).spec.template.spec.containers[0];
const baseOf = (live: Live) => live.find('NetworkPolicy', 'support.base');
const only = (pattern: RegExp) => [expect.stringMatching(pattern)];

it('finds nothing in a cluster that holds what was rendered', () => {
  expect(examine(STATIC)).toEqual([]);
  expect(examine(BY_OPERATOR)).toEqual([]);
});

describe('the operator', () => {
  const another = (name: string, args: string[], status = {}) => ({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace: 'operators' },
    spec: { template: { spec: { containers: [{ image: 'example.com/openclaw-operator:latest', args }] } } },
    status,
  });

  it('is not running when scaled to zero', () => {
    const scale = (live: Live) => Object.assign(operatorOf(live), { status: {} }).spec.replicas--;
    expect(examine(STATIC, scale)).toEqual(only(/^error operator-not-running .*scaled to 0/));
  });

  it('is quoted when its Deployment says why it has no pod', () => {
    const conditions = [{ type: 'Progressing', status: 'False', message: 'timed out' }];
    expect(examine(STATIC, (live) => (operatorOf(live).status = { conditions }))).toEqual(only(/says "timed out"/));
  });

  it('is recognised when it was installed by other means', () => {
    expect(examine(ELSEWHERE)).toEqual(only(/^error operator-not-running No Deployment/));
    expect(examine(ELSEWHERE, (live) => live.add(another('claw', [], { availableReplicas: 1 })))).toEqual([]);
  });

  it('of another team may be down', () => {
    expect(examine(STATIC, (live) => live.add(another('theirs', ['--watch-namespaces=theirs'])))).toEqual([]);
  });

  it('is only perhaps missing when the credential cannot look everywhere', () => {
    const confine = (live: Live) => (live.limits.deployments = { only: new Set(['operators']) });
    expect(examine(ELSEWHERE, confine)).toEqual(only(/^warning operator-not-running No Deployment in operators/));
  });

  it.each([
    [['--watch-namespaces=a,agents'], 0],
    [['--watch-namespaces='], 0],
    [['--watch-namespaces', 'a, agents'], 0],
    [['--watch-namespaces', 'a'], 1],
    [['--watch-namespaces=agents-2'], 1],
  ])('with %j leaves %i instances unwatched', (args, count) => {
    expect(examine(STATIC, (live) => (containerOf(live).args = args))).toHaveLength(count);
  });

  it('of a newer release is expected to make the policy of that release', () => {
    const upgrade = (live: Live) => (containerOf(live).image = 'example.com/openclaw-operator:v0.39.0');
    expect(examine(BY_OPERATOR, upgrade)).toEqual(only(/^warning operator-version-differs .*0\.39\.0/));
  });
});

describe('an instance', () => {
  const withStatus = (status: object) => examine(STATIC, (live) => (instanceOf(live).status = status));
  const failure = { type: 'Ready', status: 'False', message: 'quota exceeded' };

  it('that was edited is told what a sync would do to its data', () => {
    const browse = (live: Live) => (instanceOf(live).spec.chromium = { enabled: true, persistence: { enabled: true } });
    expect(examine(STATIC, browse)).toEqual(
      only(/^error instance-edited .*If you sync it: The operator deletes the claim support-chromium-data/),
    );
    expect(examine(STATIC, (live) => (instanceOf(live).spec.skills = ['maps']))).toEqual(only(/a sync leaves\.$/));
  });

  it('that the operator never finished, or last failed on, is not reconciled', () => {
    expect(withStatus({})).toEqual(only(/^error instance-not-reconciled .*never finished/));
    expect(withStatus({ observedGeneration: 2, phase: 'Failed', conditions: [failure] })).toEqual(
      only(/"quota exceeded"/),
    );
  });

  it('that lags during an auto-update is said to be updating', () => {
    expect(withStatus({ observedGeneration: 1, autoUpdate: { updatePhase: 'BackingUp' } })).toEqual(
      only(/is 1 and generation is 2.*auto-update/),
    );
  });

  it('has its edited fields named, and never their values', () => {
    const [finding] = examine(STATIC, (live) => (instanceOf(live).spec.config = { raw: { token: 'hunter2' } }));
    expect(finding).toMatch(/^error instance-edited .*spec\.config\.raw\.token/);
    expect(finding).not.toContain('hunter2');
  });

  it('may change what selfConfigure lets it, and no more', () => {
    const environment = { instances: [support({ selfConfigure: { enabled: true, allowedActions: ['skills'] } })] };
    const edit = (live: Live) => Object.assign(instanceOf(live).spec, { skills: ['a'], env: [{ name: 'A' }] });
    expect(examine(environment, edit)).toEqual(only(/differs at spec\.env:/));
  });

  it('has no CRD on a cluster that was never synced', () => {
    const findings = examine(STATIC, (live) =>
      live.remove(instanceOf(live), live.find('CustomResourceDefinition', 'openclawinstances.openclaw.rocks')),
    );
    expect(findings.map((finding) => finding.split(' ')[1])).toEqual(['crd-missing', 'instance-missing']);
  });

  it('needs the CRDs of kinds that are not committed too', () => {
    const remove = (live: Live) =>
      live.remove(live.find('CustomResourceDefinition', 'openclawselfconfigs.openclaw.rocks'));
    expect(examine(STATIC, remove)).toEqual(only(/^error crd-missing .*no CRD for OpenClawSelfConfig in/));
  });

  it('that is not committed is mentioned only if it is protected', () => {
    const copy = (annotations: unknown) => (live: Live) =>
      live.add({ ...instanceOf(live), metadata: { name: 'old', namespace: 'agents', annotations } });
    expect(examine(STATIC, copy({ 'argocd.argoproj.io/sync-options': 'Prune=false' }))).toEqual(
      only(/^info instance-left-git agents\/old/),
    );
    expect(examine(STATIC, copy({ 'argocd.argoproj.io/sync-options': 'Prune=confirm' }))).toHaveLength(1);
    expect(examine(STATIC, copy(undefined))).toEqual([]);
  });
});

describe('a ClusterDefaults', () => {
  const spec = { registry: 'mirror.example.com', env: [{ name: 'TZ', value: 'UTC' }] };
  const named = (name: string) => (live: Live) =>
    live.add({ apiVersion: 'openclaw.rocks/v1alpha1', kind: 'OpenClawClusterDefaults', metadata: { name }, spec });

  it('counts for the fields that an instance leaves out', () => {
    expect(examine(STATIC, named('cluster'))).toEqual(only(/changes registry and env TZ\./));
    expect(
      examine(
        { instances: [support({ registry: 'own.example.com', env: [{ name: 'TZ', value: 'CET' }] })] },
        named('cluster'),
      ),
    ).toEqual([]);
  });

  it('does not count under another name', () => expect(examine(STATIC, named('other'))).toEqual([]));

  it('counts when it is committed and missing', () => {
    const remove = (live: Live) => live.remove(live.find('OpenClawClusterDefaults'));
    expect(examine({ ...STATIC, clusterDefaults: spec }, remove)).toEqual(only(/^warning cluster-defaults-differ/));
  });
});

describe('a committed policy', () => {
  it('that is missing is said to leave the pods open', () => {
    const remove = (live: Live) => live.remove(baseOf(live), live.find('NetworkPolicy', 'support.base.ipv6'));
    expect(examine(STATIC, remove)).toEqual([
      expect.stringMatching(/nothing restricts the ingress of agents\/support and the egress of agents\/support\./),
      expect.stringMatching(/^error policy-missing agents\/support\.base\.ipv6/),
    ]);
  });

  it('may be rewritten to allow the same', () => {
    const split = ({ spec }: any) =>
      (spec.ingress = spec.ingress
        .flatMap(({ from, ports }: any) => ports.map(({ port }: any) => ({ from, ports: [{ port }] })))
        .reverse());
    expect(examine(STATIC, (live) => split(baseOf(live)))).toEqual([]);
  });

  it.each([
    [/no longer allows ingress from portal \(port 18790, 18794\)/, (spec: any) => spec.ingress.pop()],
    [/also allows ingress from debug \(all ports\)/, (spec: any) => spec.ingress.push(fromNamespace('debug'))],
    [/no longer restricts egress/, (spec: any) => spec.policyTypes.pop()],
    [/selects other pods \(all\)/, (spec: any) => (spec.podSelector = {})],
  ])('that was edited %s', (pattern, edit) => {
    expect(examine(STATIC, (live) => edit(baseOf(live).spec))).toEqual(only(pattern));
  });

  it('is not called missing in a namespace that could not be read', () => {
    const gaps = [{ resource: 'networkpolicies', namespace: 'agents', reason: 'forbidden' }];
    const hide = (live: Live) => {
      live.remove(baseOf(live), live.find('NetworkPolicy', 'support'));
      live.limits.policies = { only: new Set(), gaps };
    };
    expect(examine(BY_OPERATOR, hide)).toEqual(only(/^warning not-checked .*may not read networkpolicies in agents/));
  });
});

describe("the operator's policy", () => {
  const edited = (edit: (spec: any) => unknown) =>
    examine(BY_OPERATOR, (live) => edit(live.find('NetworkPolicy', 'support').spec));

  it('lacks a listed namespace, which the mirrored policy still admits', () => {
    expect(edited((spec) => spec.ingress.pop())).toEqual(
      only(/^error operator-policy-stale .*lists portal.*still admits/),
    );
  });

  it('lacks another rule', () =>
    expect(edited((spec) => spec.egress.pop())).toEqual(only(/lacks egress to .*port 443/)));

  it('keeps a namespace that is no longer listed', () => {
    expect(edited((spec) => spec.ingress.push(fromNamespace('old')))).toEqual(
      only(/^error policy-widens-access .*from old.*the operator's policy/),
    );
  });

  it('was never made', () => {
    expect(examine(BY_OPERATOR, (live) => live.remove(live.find('NetworkPolicy', 'support')))).toEqual(
      only(/made no NetworkPolicy/),
    );
  });
});

describe('another policy', () => {
  const beside = (object: object, environment: object = STATIC) => examine(environment, (live) => live.add(object));

  it('is fine if it allows nothing new, or selects other pods', () => {
    expect(beside(policy({ podSelector: {}, policyTypes: ['Ingress', 'Egress'] }))).toEqual([]);
    expect(
      beside(policy({ podSelector: {}, ingress: [{ ...fromNamespace('portal'), ports: [{ port: 18790 }] }] })),
    ).toEqual([]);
    expect(beside(policy({ podSelector: { matchLabels: { app: 'web' } }, ingress: [{}] }))).toEqual([]);
  });

  it('that opens a whole fleet is one finding', () => {
    const instances = Array.from({ length: 20 }, (_, index) => support({}, { name: `agent-${index}` }));
    expect(beside(policy({ podSelector: {}, ingress: [fromNamespace('debug')] }), { instances })).toEqual(
      only(/and 17 more: .*adds ingress from debug/),
    );
  });

  it("of a plugin's own kind is named only if it can reach these pods", () => {
    const cilium = (kind: string, namespace?: string) => ({
      apiVersion: 'cilium.io/v2',
      kind,
      metadata: { name: 'x', namespace },
    });
    expect(beside(cilium('CiliumClusterwideNetworkPolicy'))).toEqual(only(/^warning policy-not-evaluated/));
    expect(beside(cilium('CiliumNetworkPolicy', 'shop'))).toEqual([]);
  });
});

import { describe, expect, it } from 'vitest';
import { binding, CLOSED, deployment, helpdesk, networkPolicy, opening, PLATFORM, renderTeam } from './support';

const GUARDRAILS = {
  deny: { to: { cidr: '169.254.0.0/16' }, port: 80 },
  hosts: ['api.example.com'],
};

const granting = (apiGroup: string, resource: string, verb: string) =>
  helpdesk({
    spec: {
      security: { rbac: { additionalRules: [{ apiGroups: [apiGroup], resources: [resource], verbs: [verb] }] } },
    },
  });
const calling = helpdesk(opening({ egress: [{ to: [{ podLabels: { app: 'own' } }], ports: [3128] }] }));

/** The platform has waived the ceiling, which lifts no guardrail. */
const breaches = (guardrail: object, file: object) =>
  renderTeam(
    file,
    {},
    {
      instanceDefaults: { ...PLATFORM.instanceDefaults, egress: { dns: 'cluster', https: 'none' } },
      guardrails: [{ name: 'fence', reason: 'Audit.', ...guardrail }],
      waive: [{ rule: 'team-ceiling', reason: 'Agreed.' }],
    },
  )
    .of('guardrail')
    .map(({ message }) => message);

const undecided = [expect.stringMatching(/^support\/helpdesk: .*fence.*cannot be decided/)];

describe.each(Object.entries(GUARDRAILS))("a guardrail's %s", (key, value) => {
  it.each([
    ['delete policies', granting('networking.k8s.io', 'networkpolicies', 'delete')],
    ['change its instance', granting('openclaw.rocks', 'openclawinstances', 'patch')],
    [
      'use a role of the cluster',
      { ...helpdesk(), objects: [binding('ClusterRole', 'edit', { kind: 'Group', name: 'system:serviceaccounts' })] },
    ],
    ['join another network', helpdesk({ spec: { podAnnotations: { 'k8s.v1.cni.cncf.io/networks': 'macvlan' } } })],
    [
      'use the node',
      helpdesk({ spec: { sidecars: [{ name: 'a', image: 'a:1', securityContext: { privileged: true } }] } }),
    ],
    ["call its team's own proxy", { ...calling, objects: [deployment()] }],
  ])('cannot be decided for an agent that may %s', (_way, file) => {
    expect(breaches({ [key]: value }, file).filter((each) => each.startsWith('support/'))).toEqual(undecided);
  });

  it.each([
    ['reads pods', granting('', 'pods', 'list')],
    ['has an annotation of its company', helpdesk({ spec: { podAnnotations: { 'example.com/owner': 'a' } } })],
    ['calls a workload that is closed', { ...calling, objects: [deployment(), CLOSED] }],
    ['cannot call the open workload beside it', { ...helpdesk(), objects: [deployment()] }],
  ])('holds for an agent that %s', (_what, file) => expect(breaches({ [key]: value }, file)).toEqual([]));
});

it("cannot decide a denied way in that the team's own workload may pass on", () => {
  const deny = { from: { cidr: '203.0.113.0/24' }, port: 'gateway' };
  const called = helpdesk(opening({ ingress: [{ from: [{ podLabels: { app: 'own' } }], ports: ['gateway'] }] }));
  expect(breaches({ deny }, { ...called, objects: [deployment()] })).toEqual(undecided);
  expect(
    breaches({ deny }, { ...called, objects: [deployment(), networkPolicy({ policyTypes: ['Ingress'] })] }),
  ).toEqual([]);
});

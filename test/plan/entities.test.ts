import { expect, test } from 'vitest';
import { instance } from '../query/manifests';
import { diffOfObjects } from '../support/review';

const policy = (rules: object, name = 'support.base.entities') => ({
  apiVersion: 'cilium.io/v2',
  kind: 'CiliumNetworkPolicy',
  metadata: { name, namespace: 'agents' },
  spec: { endpointSelector: { matchLabels: { 'app.kubernetes.io/instance': 'support' } }, ...rules },
});
const toApiServer = (...ports: string[]) => [
  { toEntities: ['kube-apiserver'], toPorts: [{ ports: ports.map((port) => ({ port, protocol: 'TCP' })) }] },
];
const exposures = (before: object[], after: object[]) =>
  diffOfObjects([instance({}), ...before], [instance({}), ...after]).effects.flatMap(({ kind, message }) =>
    kind === 'exposure' ? message : [],
  );

test('new access to or from an entity is an exposure', () => {
  const rules = { ingress: [{ fromEntities: ['ingress'] }], egress: toApiServer('6443') };
  expect(exposures([], [policy(rules)])).toEqual([
    expect.stringMatching(/gain access from Cilium's Gateway and Ingress .* and to the API server \(6443\)/),
  ]);
});

test('only the ports that are new are told', () => {
  const [one, two] = [policy({ egress: toApiServer('6443') }), policy({ egress: toApiServer('443', '6443') })];
  expect(exposures([one], [two])).toEqual([expect.stringContaining('to the API server (443)')]);
  expect(exposures([two], [one])).toEqual([]);
});

test('a denial or a new name gains nothing', () => {
  const egress = toApiServer('6443');
  expect(exposures([], [policy({ egressDeny: egress })])).toEqual([]);
  expect(exposures([policy({ egress })], [policy({ egress }, 'renamed')])).toEqual([]);
});

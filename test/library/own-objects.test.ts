import { ApiObject, Testing } from 'cdk8s';
import * as plus from 'cdk8s-plus-28';
import { expect, it } from 'vitest';
import { findingsOf, Instance } from '../../src/index';
import { renderEnv, support } from '../support/render';
import { newChart } from './app';

const policy = (spec?: object, apiVersion = 'networking.k8s.io/v1') => ({
  apiVersion,
  kind: 'NetworkPolicy',
  metadata: { name: 'portal', namespace: 'agents' },
  spec,
});

function chartWith(object) {
  const chart = newChart();
  new Instance(chart, 'Support', support());
  new ApiObject(chart, 'Own', object);
  return chart;
}

const errors = (findings) => findings.filter(({ severity }) => severity === 'error').map(({ message }) => message);

it.each([
  ['a misspelt key that would admit everyone', policy({ ingress: [{ form: [] }] })],
  ['text for a list', policy({ ingress: 'portal' })],
  ['a bad range', policy({ egress: [{ to: [{ ipBlock: { cidr: 'portal' } }] }] })],
  ['an old API version', policy({ podSelector: {} }, 'extensions/v1beta1')],
])("gives a user's own policy with %s the errors of an included one", (_what, object) => {
  const included = renderEnv({ instances: [support()], include: ['own.json'] }, { 'own.json': object });

  expect(errors(findingsOf(chartWith(object)))).toEqual(errors(included.findings));
  expect(() => Testing.synth(chartWith(object))).toThrow(errors(included.findings)[0]);
});

it('takes a policy with no spec, as the API server does', () => {
  expect(Testing.synth(chartWith(policy()))).toContainEqual(expect.objectContaining({ metadata: policy().metadata }));
});

it('takes the policies that cdk8s-plus makes', () => {
  const chart = newChart({ namespace: 'portal' });
  new Instance(chart, 'Support', support());
  const [web, db] = ['web', 'db'].map(
    (id) => new plus.Deployment(chart, id, { containers: [{ image: 'a:1', portNumber: 80 }] }),
  );
  web!.connections.allowTo(db!);

  expect(
    Testing.synth(chart).filter(({ kind, metadata }) => kind === 'NetworkPolicy' && metadata.namespace === 'portal'),
  ).toHaveLength(2);
});

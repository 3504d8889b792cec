import { JsonPatch } from 'cdk8s';
import { expect, test } from 'vitest';
import { Instance } from '../../src/index';
import { renderApp } from '../library/app';
import { support } from '../support/render';

/** The rules that warn or fail, once `edit` has had the instance. */
const rulesAfter = (edit: (instance: any) => unknown) =>
  renderApp((prod) => edit(new Instance(prod, 'Support', support())), { operator: { install: false } })
    .findings.filter(({ severity }) => severity !== 'info')
    .map(({ rule }) => rule);

const patching = (patch: JsonPatch) => (instance: any) => instance.basePolicy.addJsonPatch(patch);

test('a rule that is patched in is checked as a raw one, and the rules that were built are not', () => {
  const adding = (rule: object) => rulesAfter(patching(JsonPatch.add('/spec/egress/-', rule)));
  expect(adding({ to: [], ports: [{ port: 22 }] })).toEqual(['empty-list-allows-all']);
  expect(adding({ to: [{ ipBlock: { cidr: '0.0.0.0/0' } }], ports: [{ port: 22 }] })).toEqual(['every-address']);
  expect(adding({ to: [{ ipBlock: { cidr: '192.0.2.0/24' } }], ports: [{ port: 22 }] })).toEqual([]);
});

test('a base policy that is removed, or no longer isolates, is an error', () => {
  expect(rulesAfter(({ basePolicy: { node } }) => node.scope.node.tryRemoveChild(node.id))).toEqual(['not-isolated']);
  expect(rulesAfter(patching(JsonPatch.replace('/spec/policyTypes', ['Ingress'])))).toContain('not-isolated');
});

test('a patch that takes DNS out is a warning', () => {
  expect(rulesAfter(patching(JsonPatch.remove('/spec/egress/0')))).toEqual(['no-egress']);
});

import { App, Testing } from 'cdk8s';
import { expect, it } from 'vitest';
import { Instance, Operator } from '../../src/index';
import { support } from '../support/render';
import { byKey, newChart } from './app';

const newer = { version: '0.40.0', install: false };
const inOperatorMode = (more = {}) => support({}, { policy: 'operator', ...more });
const releaseIn = (chart) =>
  byKey(Testing.synth(chart))['OpenClawInstance/agents/support'].metadata.annotations[
    'cdk8s-openclaw/operator-version'
  ];

it("runs each environment's instances under that chart's Operator", () => {
  const app = new App();
  const [prod, staging] = [newChart({}, app, 'prod'), newChart({}, app, 'staging')];
  new Operator(prod, 'Operator', { install: false });
  new Operator(staging, 'Operator', newer);
  for (const chart of [prod, staging]) new Instance(chart, 'Support', inOperatorMode());
  expect([releaseIn(prod), releaseIn(staging)]).toEqual(['0.38.3', '0.40.0']);
});

it('runs an instance under an Operator that is made after it', () => {
  const chart = newChart();
  new Instance(chart, 'Support', inOperatorMode());
  new Operator(chart, 'Operator', newer);
  expect(releaseIn(chart)).toBe('0.40.0');
});

it('does not assume the default release where another chart has a newer one', () => {
  const app = new App();
  new Operator(newChart({}, app, 'platform'), 'Operator', newer);
  const chart = newChart({}, app);
  new Instance(chart, 'Support', inOperatorMode());
  expect(() => releaseIn(chart)).toThrow(/agents has no Operator.*another chart has 0.40.0/);
  new Operator(chart, 'Operator', newer);
  expect(releaseIn(chart)).toBe('0.40.0');
});

it('refuses two Operators in one chart', () => {
  const chart = newChart();
  new Operator(chart, 'One', { install: false });
  new Operator(chart, 'Two', newer);
  expect(() => Testing.synth(chart)).toThrow(/more than one Operator/);
});

it('says where an operator belongs that is given to an instance', () => {
  const chart = newChart();
  new Instance(chart, 'Support', inOperatorMode({ operator: newer }));
  expect(() => Testing.synth(chart)).toThrow(/unknown-field.*make an Operator beside the instance/);
});

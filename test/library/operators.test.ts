import { App, Testing } from 'cdk8s';
import { expect, it } from 'vitest';
import { ClusterDefaults, Instance, Operator } from '../../src/index';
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

it.each([
  ['an Instance', (chart) => new Instance(chart, 'Early', inOperatorMode())],
  ['ClusterDefaults', (chart) => new ClusterDefaults(chart, 'Early', {})],
])('refuses %s made before an Operator that would have changed it', (_construct, add) => {
  const chart = newChart();
  add(chart);
  new Operator(chart, 'Operator', newer);
  expect(() => Testing.synth(chart)).toThrow(/agents\/Early was made before the chart's Operator/);
});

it('accepts an Operator made last, where it changes nothing for the instances', () => {
  const chart = newChart();
  new Instance(chart, 'Support', inOperatorMode());
  new Operator(chart, 'Operator', { values: { replicaCount: 2 } });
  expect(releaseIn(chart)).toBe('0.38.3');
});

it('takes an Operator from another chart only when it is passed', () => {
  const build = (isPassed) => {
    const app = new App();
    const operator = new Operator(newChart({}, app, 'platform'), 'Operator', newer);
    const chart = newChart({}, app);
    new Instance(chart, 'Support', inOperatorMode(isPassed ? { operator } : {}));
    return chart;
  };
  expect(releaseIn(build(true))).toBe('0.40.0');
  expect(() => releaseIn(build(false))).toThrow(/is in a chart with no Operator/);
});

it('refuses two Operators in one chart', () => {
  const chart = newChart();
  new Operator(chart, 'One', { install: false });
  new Operator(chart, 'Two', newer);
  expect(() => Testing.synth(chart)).toThrow(/more than one Operator/);
});

it("refuses an Operator's props in place of the construct", () => {
  const chart = newChart();
  new Instance(chart, 'Support', inOperatorMode({ operator: newer }));
  expect(() => Testing.synth(chart)).toThrow(/not an Operator construct/);
});

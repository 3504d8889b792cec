import { describe, expect, it } from 'vitest';
import { deployment, instance } from '../query/manifests';
import { diffOfObjects } from '../support/review';
import { objectsOfCase, RESTART_CASES, SHARED_DEFAULTS } from './restart-cases';

const restarts = (before: object[], after: object[]) =>
  diffOfObjects(before, after).effects.flatMap(({ kind, object, message }) =>
    kind === 'restart' ? `${object}: ${message}` : [],
  );

describe('an instance', () => {
  it.each(Object.entries(RESTART_CASES))('is said to restart, or not, for %s', (_, each) => {
    const [before, after] = [each.before, each.after].map((settings) => objectsOfCase('agents', 'a', settings));
    expect(restarts(before!, after!)).toEqual(
      each.restarts ? [expect.stringMatching(/^agents\/a: Restarts for a change to/)] : [],
    );
  });

  it.each(SHARED_DEFAULTS.changes)('under the new cluster defaults %j restarts if it is one of %j', (spec, names) => {
    const fleet = Object.entries(SHARED_DEFAULTS.instances).flatMap(([name, spec]) =>
      objectsOfCase('agents', name, { spec }),
    );
    const defaults = {
      apiVersion: 'openclaw.rocks/v1alpha1',
      kind: 'OpenClawClusterDefaults',
      metadata: { name: 'cluster' },
      spec,
    };
    expect(restarts(fleet, [...fleet, defaults]).map((line) => /\/(\w+):/.exec(line)?.[1])).toEqual(names);
    expect(restarts(fleet, [...fleet, { ...defaults, metadata: { name: 'unread' } }])).toEqual([]);
  });

  it('is told which fields restart it', () => {
    expect(restarts([instance()], [instance({ image: { tag: 'a' }, chromium: { enabled: true } })])).toEqual([
      'agents/support: Restarts for a change to image and chromium.',
    ]);
  });

  it('stops and starts with suspended, and has no pod to restart in between', () => {
    const [running, suspended] = [[instance()], [instance({ suspended: true })]];
    expect(restarts(running, suspended)).toEqual([expect.stringContaining('Stops')]);
    expect(restarts(suspended, running)).toEqual([expect.stringContaining('Starts')]);
    expect(restarts(suspended, [instance({ suspended: true, image: { tag: 'a' } })])).toEqual([]);
  });

  it('may restart for what no built-in release tells', () => {
    const replacing = (text: string) => [
      instance({ workspace: { fileUpdatePolicy: 'Replace', initialFiles: { 'A.md': text } } }),
    ];
    expect(restarts(replacing('a'), replacing('b'))).toEqual([expect.stringContaining('May restart')]);
    expect(restarts([instance()], [instance({ storage: { fixOwnership: true } })])).toEqual([
      'agents/support: May restart for a change to storage.fixOwnership.',
    ]);
  });
});

describe('an upgrade of the operator', () => {
  const under = (version: string, spec: object) => [
    deployment('system', 'operator', [], {
      containers: [{ name: 'manager', image: `example.com/openclaw-operator:v${version}` }],
    }),
    instance(spec),
  ];
  const noMetrics = { observability: { metrics: { enabled: false } } };

  it.each([
    ['0.38.3', '0.39.0', {}, 'Restarts'],
    ['0.38.3', '0.39.0', noMetrics, undefined],
    ['0.39.0', '0.40.0', noMetrics, 'Restarts'],
    ['0.40.0', '0.41.0', {}, 'May restart'],
  ])('from %s to %s, for %j', (from, to, spec, verdict) => {
    expect(restarts(under(from, spec), under(to, spec))).toEqual([
      ...(verdict ? [`agents/support: ${verdict} for a change to the operator, from ${from} to ${to}.`] : []),
      'system/operator: The Deployment restarts for a change to its pod template.',
    ]);
  });
});

it('a workload restarts for its template alone, and a CronJob never', () => {
  const [web, changed] = [deployment('a', 'web'), deployment('a', 'web', [{ containerPort: 80 }])];
  const cronJob = ({ metadata, spec }: any) => ({
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    metadata,
    spec: { jobTemplate: { spec } },
  });
  expect(restarts([web], [changed])).toHaveLength(1);
  expect(restarts([web], [{ ...web, spec: { ...web.spec, replicas: 3 } }])).toEqual([]);
  expect(restarts([cronJob(web)], [cronJob(changed)])).toEqual([]);
});

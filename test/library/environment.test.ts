import { ApiObject, App, Chart, Testing } from 'cdk8s';
import * as plus from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import { describe, expect, it } from 'vitest';
import {
  ArgoCd,
  ClusterDefaults,
  Environment,
  findingsOf,
  Instance,
  Operator,
  render,
  SupplementalPolicy,
} from '../../src/index';
import example from '../fixtures/example/openclaw.config';
import { objectsIn, QUIET_SPEC, renderEnv, support } from '../support/render';
import { byKey, errorsOf, renderApp } from './app';

const argocd = { repoURL: 'https://git.example.com/infra.git' };
const configMap = (metadata: object, data = { a: 'b' }) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data });
const rawInstance = {
  apiVersion: 'openclaw.rocks/v1alpha1',
  kind: 'OpenClawInstance',
  metadata: { name: 'legacy', namespace: 'agents' },
  spec: QUIET_SPEC,
};

it("renders every item of a List of the user's own", () => {
  const items = ['one', 'two'].map((name) => configMap({ name, namespace: 'agents' }));
  const result = renderApp((prod) => new ApiObject(prod, 'Own', { apiVersion: 'v1', kind: 'List', items }));
  expect(result.objects.filter(({ kind }) => kind === 'ConfigMap')).toEqual(items);
});

it('refuses a subclass whose toJson would not be called, and takes one that has none', () => {
  class Plain extends Environment {}
  class Filtered extends Environment {
    override toJson = () => super.toJson().filter(({ kind }) => kind !== 'NetworkPolicy');
  }
  const errorsIn = (Subclass: typeof Environment) => {
    const app = new App();
    new Subclass(app, 'prod');
    return errorsOf(render(app));
  };

  expect(errorsIn(Plain)).toEqual([]);
  expect(errorsIn(Filtered)).toEqual([expect.stringMatching(/^invalid-value: prod has a toJson of its own/)]);
});

describe('an App and the same environment as a plain config', () => {
  const plain = render(example);

  it('give the same bytes when the props hold everything', () => {
    const app = new App();
    for (const [name, props] of Object.entries(example.environments)) new Environment(app, name, props);
    expect(Object.keys(plain.files)).not.toEqual([]);
    expect(render(app).files).toEqual(plain.files);
  });

  it('give the same bytes when each part is a construct', () => {
    const app = new App();
    for (const [name, { instances, argocd, clusterDefaults, ...props }] of Object.entries(example.environments)) {
      const environment = new Environment(app, name, props);
      new ArgoCd(environment, 'ArgoCd', argocd!);
      for (const instance of instances!.toReversed()) new Instance(environment, instance.name, instance);
      if (clusterDefaults) new ClusterDefaults(environment, 'ClusterDefaults', clusterDefaults);
    }
    expect(render(app).files).toEqual(plain.files);
  });

  it('treat an ApiObject as an included object, an instance too', () => {
    const objects = [
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'agents', labels: { team: 'a' } } },
      configMap({ name: 'prompts', namespace: 'agents' }),
      rawInstance,
    ];
    const app = renderApp((prod) => objects.map((object) => new ApiObject(prod, object.kind, object)), { argocd });
    expect(app.find('NetworkPolicy', 'legacy.base')).toBeDefined();
    expect(app.files).toEqual(renderEnv({ argocd, include: ['own.json'] }, { 'own.json': objects }).files);
  });

  it('treat every item of a List, and an export, as included ones', () => {
    const items = [configMap({ name: 'a', namespace: 'agents' }), rawInstance];
    const objects = [
      { apiVersion: 'v1', kind: 'List', items },
      configMap({ name: 'b', namespace: 'agents', uid: '1' }),
    ];
    const app = renderApp((prod) => objects.map((object) => new ApiObject(prod, object.kind, object)));
    expect(app.find('NetworkPolicy', 'legacy.base')).toBeDefined();
    expect(app.files).toEqual(renderEnv({ objects }).files);
  });
});

describe("a construct of the user's own", () => {
  class Agent extends Instance {}
  class Team extends Construct {
    constructor(scope, id, spec) {
      super(scope, id);
      new Instance(this, 'Agent', support(spec));
    }
  }
  const typo = { security: { networkPolicy: { allowedIngressNamespace: ['portal'] } } };

  it.each([
    ['subclasses Instance', (prod, spec) => new Agent(prod, 'Agent', support(spec))],
    ['wraps Instance', (prod, spec) => new Team(prod, 'Team', spec)],
    ['is a chart inside the Environment', (prod, spec) => new Team(new Chart(prod, 'Inner'), 'Team', spec)],
  ])('gets the defaults and the checks when it %s', (_how, add) => {
    const instanceDefaults = { labels: { team: 'a' } };
    expect(renderApp((prod) => add(prod, {}), { instanceDefaults }).files).toEqual(
      renderEnv({ instanceDefaults, instances: [support()] }).files,
    );
    expect(errorsOf(renderApp((prod) => add(prod, typo)))).toEqual(errorsOf(renderEnv({ instances: [support(typo)] })));
  });

  it('stops the render with its own validation', () => {
    const result = renderApp((prod) =>
      new Instance(prod, 'Support', support()).node.addValidation({ validate: () => ['It needs an owner.'] }),
    );
    expect(errorsOf(result)).toEqual(['construct-error: prod/Support: It needs an owner.']);
  });

  it.each([
    ['an instance', rawInstance],
    ['several', ['a', 'b'].map((name) => configMap({ name, namespace: 'agents' }))],
  ])('is what its toJson gives, when that is %s', (_what, json) => {
    class Own extends ApiObject {
      override toJson = () => json;
    }
    const result = renderApp((prod) => new Own(prod, 'Own', configMap({})));
    expect(errorsOf(result)).toEqual([]);
    expect(result.files).toEqual(renderEnv({ objects: [json].flat() }).files);
  });

  it('is a finding when its validation throws', () => {
    const result = renderApp((prod) =>
      new Construct(prod, 'Own').node.addValidation({ validate: () => JSON.parse('') }),
    );
    expect(errorsOf(result)).toEqual([expect.stringMatching(/^construct-error: prod\/Own: its validation threw: /)]);
  });

  it('does not lose its children or its validations when it is a plain OpenClawInstance', () => {
    const rendered = (errors: string[]) =>
      renderApp((prod) => {
        const own = new ApiObject(prod, 'Own', rawInstance);
        own.node.addValidation({ validate: () => errors });
        new ApiObject(own, 'Child', configMap({ name: 'a', namespace: 'agents' }));
      });
    expect(rendered([]).find('ConfigMap', 'a')).toBeDefined();
    expect(errorsOf(rendered(['It needs an owner.']))).toEqual(['construct-error: prod/Own: It needs an owner.']);
  });

  it('is a finding when cdk8s cannot write it', () => {
    const result = renderApp((prod) => new plus.Deployment(prod, 'Web', { metadata: { namespace: 'web' } }));
    expect(errorsOf(result)).toEqual([expect.stringMatching(/^construct-error: .*prod\/Web\/Resource.*container/)]);
  });

  it.each([
    ['no namespace', configMap({ name: 'a' }), 'missing-field'],
    ['a key', configMap({ name: 'a', namespace: 'b' }, { apiKey: `sk-ant-${'a1B2'.repeat(10)}` }), 'plain-text-secret'],
  ])('is checked as an included object is, for %s', (_what, object, rule) => {
    expect(renderApp((prod) => new ApiObject(prod, 'Own', object)).of(rule)).toHaveLength(1);
  });
});

describe('what would not be rendered is an error', () => {
  const refusals = (build) => {
    const app = new App();
    build(app);
    return errorsOf(render(app)).join('\n');
  };

  it.each([
    ['an App with no Environment', () => undefined, /has no Environment/],
    [
      'an object outside any',
      (app) => new Instance(new Chart(app, 'c'), 'Support', support()),
      /leaves out c\/Support/,
    ],
    ['an id that is no folder name', (app) => new Environment(app, 'Prod Cluster'), /lower-case/],
    [
      'two of one id',
      (app) => ['a', 'b'].map((id) => new Environment(new Construct(app, id), 'prod')),
      /Two Environments/,
    ],
    ['a second Operator', (app) => new Operator(new Environment(app, 'prod'), 'Operator'), /makes its own Operator/],
    [
      'a second ArgoCd',
      (app) => new ArgoCd(new Environment(app, 'prod', { argocd }), 'A', argocd),
      /makes its own ArgoCd/,
    ],
    [
      'a patch of an Application that there is not',
      (app) => new Environment(app, 'prod', { argocd, instances: [support()] }).argocd!.application('ns.agent'),
      /Did you mean ns\.agents\?/,
    ],
  ])('%s', (_what, build, message) => expect(refusals(build)).toMatch(message));

  it.each([
    { operator: { cluster: {} } },
    { operator: { createNamespace: false } },
    { instances: [support({}, { cluster: {} })] },
    { instances: [support({}, { operator: { install: false } })] },
  ])('a key of the environment in another place: %j', (environment) => {
    expect(renderEnv(environment).of('unknown-field')).toHaveLength(1);
  });
});

it('warns that a SupplementalPolicy does not switch off an inherited one', () => {
  const supplementalPolicies = [{ name: 'otel', egress: [{ to: [{ namespace: 'otel' }], ports: [4317] }] }];
  const switchingOff = (name: string) =>
    renderApp(
      (prod) =>
        new SupplementalPolicy(prod, 'Off', { instance: new Instance(prod, 'A', support()), name, enabled: false }),
      { instanceDefaults: { supplementalPolicies } },
    ).of('invalid-value');
  expect(switchingOff('otel')).toMatchObject([
    { severity: 'warning', message: expect.stringMatching(/not switch off/) },
  ]);
  expect(switchingOff('other')).toEqual([]);
});

it('gives out what its props made, to patch', () => {
  const result = renderApp(
    (prod) => {
      for (const { metadata } of [
        prod.findInstance('agents/support').apiObject,
        ...prod.operator.objectsOfKind('Deployment'),
      ])
        metadata.addLabel('team', 'a');
    },
    { instances: [support()] },
  );
  expect(result.objects.filter(({ metadata }) => metadata.labels?.team).map(({ kind }) => kind)).toEqual([
    'Deployment',
    'OpenClawInstance',
  ]);
});

it("lets Argo CD's objects be patched before they are known", () => {
  const result = renderApp(
    (prod) => {
      prod.argocd.application('ns.agents').metadata.addLabel('team', 'support');
      prod.argocd.project.metadata.addLabel('team', 'platform');
      new Instance(prod, 'Support', support());
    },
    { argocd },
  );
  expect(result.find('Application', 'openclaw.prod.ns.agents').metadata.labels).toEqual({ team: 'support' });
  expect(result.find('AppProject').metadata.labels).toEqual({ team: 'platform' });
});

it('is a chart like any other for cdk8s, with the same objects and the same errors', () => {
  const prod = new Environment(new App(), 'prod', { argocd });
  new Instance(prod, 'Support', support());
  const written = Object.values(render(prod.node.root as App).files).flatMap(objectsIn);
  expect(byKey(Testing.synth(prod))).toEqual(byKey(written));

  prod.expect({ from: 'portal', to: 'agents/support', port: 'gateway', allowed: true });
  expect(findingsOf(prod).map(({ rule }) => rule)).toContain('expect');
  expect(() => Testing.synth(prod)).toThrow(/expected to be allowed/);
});

import { join } from 'node:path';
import { ApiObject, App, JsonPatch, Lazy, Testing } from 'cdk8s';
import { describe, expect, it } from 'vitest';
import { matchers } from '../../src/commands/testing/vitest';
import { Environment, Instance, render } from '../../src/index';
import { tempFolder } from '../support/command';
import { renderEnv, support } from '../support/render';
import { byKey, errorsOf, newChart, renderApp } from './app';

expect.extend(matchers);

const lazy = (value) => Lazy.any({ produce: () => value });
const fromPortal = {
  supplementalPolicies: [{ name: 'in', ingress: [{ from: [{ namespace: 'portal' }], ports: ['gateway'] }] }],
};

const patched = (child: string, ...patches: JsonPatch[]) =>
  renderApp((prod) => new Instance(prod, 'Support', support({}, fromPortal))[child].addJsonPatch(...patches));

describe('a JSON patch', () => {
  it.each(['basePolicy', 'apiObject'])('that lets Argo CD prune the %s is a warning', (child) => {
    expect(patched(child, JsonPatch.remove('/metadata/annotations')).of('destructive-annotation')).toMatchObject([
      { severity: 'warning', message: expect.stringContaining('takes Prune=false off') },
    ]);
    expect(patched(child, JsonPatch.add('/metadata/annotations/a', 'b')).of('destructive-annotation')).toEqual([]);
  });

  it.each([
    ['a misspelt field', 'apiObject', JsonPatch.add('/spec/suspend', true), 'unknown-field'],
    ['a wrong type', 'apiObject', JsonPatch.add('/spec/suspended', 'yes'), 'invalid-value'],
    ['root', 'apiObject', JsonPatch.add('/spec/security/podSecurityContext', { runAsUser: 0 }), 'runs-as-root'],
    [
      'a key',
      'apiObject',
      JsonPatch.add('/spec/env', [{ name: 'A', value: `sk-ant-${'a1B2'.repeat(10)}` }]),
      'plain-text-secret',
    ],
    [
      'an allowlist that static mode would ignore',
      'apiObject',
      JsonPatch.add('/spec/security/networkPolicy/allowedIngressNamespaces', ['a']),
      'invalid-value',
    ],
    ['another name', 'apiObject', JsonPatch.replace('/metadata/name', 'other'), 'invalid-value'],
    ['a path that is not there', 'apiObject', JsonPatch.replace('/spec/a/b', 1), 'construct-error'],
    [
      'a misspelt peer list',
      'basePolicy',
      JsonPatch.add('/spec/ingress', [{ form: [], ports: [{ port: 80 }] }]),
      'unknown-field',
    ],
  ])('that brings %s is an error', (_what, child, patch, rule) => {
    expect(errorsOf(patched(child, patch))).toEqual([expect.stringMatching(`^${rule}: agents/support: `)]);
  });

  it.each([NaN, new Map([[1, 2]]), lazy('a')])('is refused with the value %s, which JSON would change', (x) => {
    expect(errorsOf(patched('apiObject', JsonPatch.add('/spec/config', { raw: { x } })))).toEqual([
      expect.stringMatching(/^construct-error: .*the patch's value.raw.x is .* that JSON cannot hold\. Correct/),
    ]);
  });

  it('does not bring back a policy that was removed', () => {
    const result = renderApp((prod) => {
      const instance = new Instance(prod, 'Support', support());
      instance.node.tryRemoveChild('Metrics');
      instance.apiObject.metadata.addLabel('team', 'a');
    });
    expect(result.objects).toDeny('agents', 'agents/support', 'metrics');
  });

  it('moves the ports of every policy with the pod', () => {
    const result = patched('apiObject', JsonPatch.add('/spec/gateway', { enabled: false }));
    expect(result.files).toEqual(
      renderEnv({ instances: [support({ gateway: { enabled: false } }, fromPortal)] }).files,
    );
    expect(result.objects).toAllow('portal', 'agents/support', { port: 18789 });
  });

  it('of a policy is what expect is asked of', () => {
    const result = renderApp((prod) => {
      const instance = new Instance(prod, 'Support', support());
      instance.basePolicy!.addJsonPatch(JsonPatch.add('/spec/ingress', [{ ports: [{ port: 18790 }] }]));
      prod.expect({ from: 'portal', to: instance, port: 'gateway', allowed: false });
    });
    expect(result.of('expect')).toHaveLength(1);
  });

  it('fails app.synth() in a plain chart too', () => {
    const chart = newChart();
    ApiObject.of(new Instance(chart, 'Support', support())).addJsonPatch(JsonPatch.add('/spec/suspend', true));
    expect(() => Testing.synth(chart)).toThrow(/unknown-field.*Did you mean suspended/);
  });
});

describe('a lazy value', () => {
  const allowing = (wrap) => ({
    operator: { values: { replicaCount: wrap(3), watchNamespaces: wrap(['agents']) } },
    argocd: { repoURL: wrap('https://git.example.com/infra.git') },
    clusterDefaults: { registry: wrap('registry.example.com') },
    cluster: wrap({ prometheus: { namespace: 'monitoring' } }),
    instanceDefaults: { labels: wrap({ team: 'a' }) },
    instances: [
      support(
        {
          security: { networkPolicy: { allowedIngressNamespaces: wrap(['portal']) } },
          networking: { metricsIngress: { from: 'AllowedPeers', allowedNamespaces: [wrap('monitoring')] } },
        },
        { supplementalPolicies: wrap([{ name: 'p', egress: [{ to: ['prometheus'], ports: [9090] }] }]) },
      ),
      { name: wrap('late'), namespace: 'agents', spec: wrap({ observability: { metrics: { enabled: false } } }) },
    ],
  });

  it('gives the bytes of the value that it produces, wherever it stands', () => {
    const result = renderApp(() => undefined, allowing(lazy));
    expect(result.objects).toAllow('portal', 'agents/support', 'gateway');
    expect(result.files).toEqual(renderEnv(allowing((value) => value)).files);
  });

  it('is produced at synthesis, and checked', () => {
    const names: string[] = [];
    const chart = newChart();
    const instance = new Instance(
      chart,
      'Support',
      support({ security: { networkPolicy: { allowedIngressNamespaces: lazy(names) } } }),
    );
    names.push('portal');
    expect(JSON.stringify(instance.basePolicy!.toJson())).toContain('portal');
    expect(Testing.synth(chart)).toAllow('portal', 'agents/support', 'gateway');
    names.push('*');
    expect(() => Testing.synth(chart)).toThrow(/invalid-value.*allowedIngressNamespaces\[1]/);
  });

  it('is a finding when it throws', () => {
    const tag = Lazy.any({ produce: () => JSON.parse('') });
    expect(errorsOf(renderApp((prod) => new Instance(prod, 'Support', support({ image: { tag } }))))).toContainEqual(
      expect.stringMatching(/^construct-error: prod\/Support/),
    );
  });

  it('may be the name or the namespace of a peer that is made later, and stand in expect', () => {
    const connect = (wrap) => (prod) => {
      const a = new Instance(prod, 'A', support());
      const b = new Instance(prod, 'B', support({}, { name: 'b', namespace: wrap('other') }));
      a.connections.allowTo(b, { ports: ['gateway'] });
      prod.expect({ from: a, to: b, port: wrap('gateway'), allowed: true });
    };
    const result = renderApp(connect(lazy));
    expect(result.objects).toAllow('agents/support', 'other/b', 'gateway');
    expect(result.files).toEqual(renderApp(connect((value) => value)).files);
  });

  it('may not be an instance of another environment', () => {
    const app = new App();
    const [prod, staging] = [new Environment(app, 'prod'), new Environment(app, 'staging')];
    const peer = lazy(new Instance(staging, 'Support', support()));
    new Instance(prod, 'Support', support()).connections.allowTo(peer, { ports: ['gateway'] });
    expect(errorsOf(render(app))).toEqual([expect.stringMatching(/^unknown-peer: staging\/Support is in another/)]);
  });

  it('may stand for any key of an Environment as a whole', () => {
    const props = {
      ...allowing((value) => value),
      objects: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a', namespace: 'agents' } }],
    };
    const lazyKeys = Object.fromEntries(Object.entries(props).map(([key, value]) => [key, lazy(value)]));
    expect(renderApp(() => undefined, lazyKeys).objects).toAllow('portal', 'agents/support', 'gateway');
    expect(renderApp(() => undefined, lazyKeys).files).toEqual(renderEnv(props).files);
    expect(renderApp(() => undefined, lazy(props)).files).toEqual(renderEnv(props).files);
  });

  it('may name the files of include and of a team', () => {
    const files = {
      'own.json': { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a', namespace: 'agents' } },
      'team/a.json': { instances: [support()] },
    };
    const folder = tempFolder(files);
    const props = (wrap) => ({
      include: [wrap(join(folder, 'own.json'))],
      teams: { a: wrap({ namespaces: ['agents'], files: [join(folder, 'team/a.json')] }) },
    });
    const result = renderApp(() => undefined, props(lazy));
    expect([result.find('ConfigMap'), result.find('OpenClawInstance')]).not.toContain(undefined);
    expect(result.files).toEqual(renderEnv(props((value) => value)).files);
  });
});

describe("an App's resolver", () => {
  const replacing = (from: string, to: unknown) =>
    new App({ resolvers: [{ resolve: (context) => context.value === from && context.replaceValue(to) }] });

  it('acts on the props, so the policies follow it', () => {
    const spec = { security: { networkPolicy: { allowedIngressNamespaces: ['TOKEN'] } } };
    const result = renderApp((prod) => new Instance(prod, 'Support', support(spec)), {}, replacing('TOKEN', 'portal'));
    expect(result.objects).toAllow('portal', 'agents/support', 'gateway');
  });

  it('moves a peer with its instance', () => {
    const connect = (prod) => {
      const a = new Instance(prod, 'A', support());
      a.connections.allowTo(new Instance(prod, 'B', support({}, { name: 'b', namespace: 'token' })), { ports: [1] });
    };
    expect(renderApp(connect, {}, replacing('token', 'other')).objects).toAllow('agents/support', 'other/b', 1);
  });

  it('is always told an object, and for props no stranger', () => {
    const kinds = new Set<string>();
    const resolve = ({ obj, value }) => void (value === 'marked' && kinds.add(obj.kind));
    const argocd = { repoURL: 'https://git.example.com/infra.git', revision: 'marked' };
    const props = { argocd, operator: { install: false }, cluster: { prometheus: { namespace: 'marked' } } };
    expect(errorsOf(renderApp(() => undefined, props, new App({ resolvers: [{ resolve }] })))).toEqual([]);
    expect([...kinds].sort()).toEqual(['Application', 'Props']);
  });

  it('acts on what our constructs build', () => {
    const chart = newChart({}, replacing('Prune=false,Delete=false', 'Prune=confirm'));
    new Instance(chart, 'Support', support());
    expect(
      Object.values(byKey(Testing.synth(chart))['NetworkPolicy/agents/support.base'].metadata.annotations),
    ).toContain('Prune=confirm');
  });

  it('does not get past the checks', () => {
    const result = renderApp((prod) => new Instance(prod, 'Support', support()), {}, replacing('TCP', 'tcp'));
    expect(errorsOf(result)).toContainEqual(
      expect.stringMatching(/^invalid-value.*a patch or a resolver of prod\/Support\/Base/),
    );
  });
});

describe('what a script works out in an App', () => {
  const id = Number('123456789012345678');

  it.each([
    ['props', (prod) => new Instance(prod, 'A', support({ config: { raw: { id } } }))],
    ['a lazy value', (prod) => new Instance(prod, 'A', support({ config: lazy({ raw: { id } }) }))],
    [
      'a patch',
      (prod) =>
        new Instance(prod, 'A', support()).apiObject.addJsonPatch(JsonPatch.add('/spec/config', { raw: { id } })),
    ],
    [
      'an object',
      (prod) => new ApiObject(prod, 'A', { apiVersion: 'a.io/v1', kind: 'A', metadata: { namespace: 'a' }, id }),
    ],
  ])('is refused if it is a rounded ID in %s', (_where, build) => {
    expect(errorsOf(renderApp(build))).toEqual([expect.stringMatching(/\bid: This number has too many digits/)]);
  });

  it('is refused, and soon, if shared parts expand without end', () => {
    const x = Array.from({ length: 40 }).reduce((half) => [half, half], ['a']);
    const result = renderApp((prod) => new Instance(prod, 'A', support({ config: { raw: { x } } })));
    expect(errorsOf(result)).toEqual([expect.stringMatching(/^limit-exceeded/)]);
  });

  it('is read whole from props that are of a class', () => {
    class Closed {
      name = 'a';
      namespace = 'agents';
      get egress() {
        return { https: 'none' } as const;
      }
    }
    expect(renderApp((prod) => new Instance(prod, 'A', new Closed())).objects).toDeny('agents/a', '8.8.8.8', 443);
  });

  it('is a finding if the props are missing', () => {
    expect(errorsOf(renderApp((prod) => new Instance(prod, 'A', undefined as any)))).toContainEqual(
      expect.stringMatching(/^missing-field: name is missing/),
    );
  });
});

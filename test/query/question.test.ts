import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { answerText, withLines } from '../../src/commands/report/answer';
import { AddressSet } from '../../src/network/sets/address-set';
import { ask } from '../../src/query/answer';
import { networkOf } from '../support/network';
import { describeAddresses } from '../../src/query/links';
import { deployment, instance, policy, service, SHOP, tcp } from './manifests';

const asked = (objects: any[], from: any, to: any, port: any): any =>
  withLines(ask({ network: networkOf(objects) }, { from, to, port }));

describe('how much is allowed', () => {
  it.each([
    ['shop/cart', '8080', 'all'],
    ['shop/cart', '8080/UDP', 'none'],
    ['shop/cart', '8000-8100', 'some'],
    ['shop/cart', 'all', 'some'],
    ['shop/cart', 'http', 'all'],
    ['shop/cart', 'web', 'all'],
    ['shop/cart', 80, 'all'],
    ['shop/cart', '80-80', 'none'],
    ['shop/cart', { port: 80 }, 'none'],
    ['shop/cart', { port: 'http' }, 'all'],
    ['shop/basket', '80', 'all'],
    [{ workload: 'shop/cart' }, 8080, 'all'],
    ['10.2.3.4', '443', 'all'],
    ['10.1.3.4', '443', 'none'],
    ['10.0.0.0/8', '443', 'some'],
    [{ cidr: '10.128.0.0/9' }, 443, 'all'],
    ['10.1.0.0/16', 'all', 'none'],
    ['2001:db8::1', '443', 'none'],
  ])('the frontend to %j on %j: %s', (to, port, extent) => {
    expect(asked(SHOP, 'shop/frontend', to, port)).toMatchObject({ extent, allowed: extent === 'all' });
  });

  it('lists the parts that are open', () => {
    const answer = asked(SHOP, 'shop/frontend', '10.0.0.0/14', 'all');
    expect(answer.open).toEqual([
      { from: 'shop/frontend', to: '10.0.0.0-10.0.255.255', allowed: tcp([443, 443]) },
      { from: 'shop/frontend', to: '10.2.0.0-10.3.255.255', allowed: tcp([443, 443]) },
    ]);
    expect(answerText(answer)).toContain('shop/frontend -> 10.0.0.0/16, 10.2.0.0/15 on 443');
  });

  it('is none when each side allows a different part', () => {
    const objects = [
      policy('a', 'out', { policyTypes: ['Egress'], egress: [{ ports: [{ port: 1 }] }] }),
      policy('b', 'in', { ingress: [{ ports: [{ port: 2 }] }] }),
    ];
    expect(asked(objects, 'a', 'b', '1-2')).toMatchObject({ extent: 'none', blockedBy: ['egress', 'ingress'] });
  });

  it('is some when only one of the workloads behind a Service admits it', () => {
    const canary: any = deployment('shop', 'canary', [{ name: 'http', containerPort: 9999 }]);
    canary.spec.template.metadata.labels = { app: 'cart' };
    const objects = [...SHOP.slice(0, 3), canary, policy('shop', 'in', { ingress: [{ ports: [{ port: 8080 }] }] })];
    expect(asked(objects, 'shop/frontend', 'shop/basket', 80)).toMatchObject({
      extent: 'some',
      podPorts: '8080, 9999',
    });
  });

  it("takes an instance's Service port for the proxy's pod port, and says so", () => {
    const answer = asked([instance()], 'agents', 'agents/support', '18789');
    expect(answer).toMatchObject({ allowed: true, podPorts: '18790' });
    expect(answer.notes).toEqual([expect.stringContaining('is pod port 18790')]);
  });

  it('has a caveat for a port inside a range that needs endPort', () => {
    const objects = [policy('b', 'in', { ingress: [{ ports: [{ port: 10, endPort: 20 }] }] })];
    expect(asked(objects, 'a', 'b', '10-12').caveats).toMatchObject([{ kind: 'end-port' }]);
    expect(asked(objects, 'a', 'b', '10').caveats).toEqual([]);
  });
});

describe('a question that may not be what was meant', () => {
  it.each([
    ['shop/fronted', 'shop/cart', '80', 'from', 'Did you mean shop/frontend?'],
    ['shop', 'default/cart', '80', 'to', 'Did you mean shop/cart?'],
    ['shop', { instance: 'shop/cart' }, '80', 'to', 'There is no instance shop/cart'],
    ['shop:app', 'shop/cart', '80', 'from', 'Write key=value'],
    ['shop:a=1,a=2', 'shop/cart', '80', 'from', 'given twice'],
    ['Shop', 'shop/cart', '80', 'from', 'is not a namespace'],
    ['', 'shop/cart', '80', 'from', 'is not a namespace'],
    ['10.0.0.256', 'shop/cart', '80', 'from', 'is not an address'],
    ['10.0.0.0/33', 'shop/cart', '80', 'from', 'is not an address'],
    ['ingressController', 'shop/cart', '80', 'from', '--config'],
    ['10.0.0.1', '10.0.0.2', '80', 'to', 'Both ends are addresses'],
    ['shop', 'shop/cart', 'htp', 'port', 'Did you mean http?'],
    ['shop', 'shop/cart', '65536', 'port', 'up to 65535'],
    ['shop', 'shop/cart', '90-80', 'port', 'has no port'],
    ['shop', 'agents/support', 'gatway', 'port', 'Did you mean gateway?'],
    ['shop', 'agents/support', 'terminal', 'port', 'spec.webTerminal.enabled'],
    ['shop', 'shop/ghost', '80', 'port', 'which no manifest gives a number'],
  ])('%j to %j on %s cannot be asked', (from, to, port, field, words) => {
    const ghost = service('shop', 'ghost', 'ghost', [{ port: 80, targetPort: 'http' }]);
    expect(() => asked([...SHOP, instance(), ghost], from, to, port)).toThrow(
      expect.objectContaining({ name: 'CommandError', field, message: expect.stringContaining(words) }),
    );
  });

  it('notes a namespace that is one letter from a known one', () => {
    expect(asked(SHOP, 'shopp', 'shop/cart', 8080).notes).toEqual([expect.stringContaining('Did you mean shop?')]);
  });

  it('notes that a pod with more labels would pass', () => {
    expect(asked(SHOP, 'shop', 'shop/cart', 8080).notes.join()).toContain('may admit shop:app=frontend');
  });
});

describe('the suggested manifests', () => {
  it.each([
    ['shop/cart', 'shop/frontend', '9000-9010/UDP'],
    ['shop/frontend', '10.0.0.0/16', 'all'],
    ['shop/frontend', '10.1.0.0/16', 'all'],
    ['2001:db8::/32', 'shop/basket', 'web'],
    ['other:a=yes,b=1e3,c=0o17,on=', 'shop', '53/SCTP'],
  ])('allow %s to %s on %s', (from, to, port) => {
    const denied = asked(SHOP, from, to, port);
    expect(denied.allowed).toBe(false);
    for (const version of ['1.1', '1.2'] as const) {
      const added = denied.remedies.map(({ lines }: any) => parse(lines, { version }));
      expect(asked([...SHOP, ...added], from, to, port).allowed).toBe(true);
    }
  });

  it('open nothing else', () => {
    const added = asked(SHOP, 'shop/cart', 'shop/frontend', 80).remedies.map(({ lines }: any) => parse(lines));
    expect(asked([...SHOP, ...added], 'shop/cart', 'shop/frontend', 'all').open).toMatchObject([
      { allowed: tcp([80, 80]) },
    ]);
    expect(asked([...SHOP, ...added], 'shop:app=other', 'shop/frontend', 80).extent).toBe('none');
  });
});

it.each([
  [['0.0.0.0/0', '::/0'], [], 'any address'],
  [['0.0.0.0/0', '::/0'], ['10.20.0.0/16'], 'any address except 10.20.0.0/16'],
  [['0.0.0.0/0'], ['10.20.0.0/16'], '0.0.0.0/0 except 10.20.0.0/16'],
  [['0.0.0.0/0'], [], '0.0.0.0/0'],
  [['10.0.0.0/8', 'fd00::/8'], ['10.1.0.0/16'], '10.0.0.0/8 except 10.1.0.0/16; fd00::/8'],
  [['10.0.0.1/32', '192.168.0.0/16'], [], '10.0.0.1/32, 192.168.0.0/16'],
])('%j less %j reads as %s', (cidrs, except, words) => {
  expect(describeAddresses(AddressSet.ofCidrs(cidrs).subtract(AddressSet.ofCidrs(except)))).toBe(words);
});

it('leaves out a policy that is named as an instance, also where neither has a namespace', () => {
  const objects = [
    { apiVersion: 'openclaw.rocks/v1alpha1', kind: 'OpenClawInstance', metadata: { name: 'a' } },
    {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: { name: 'a' },
      spec: { podSelector: {}, ingress: [{}] },
    },
  ];
  expect(asked(objects, 'portal', 'default/a', 'gateway').extent).toBe('none');
});

describe('words that could be namespaces', () => {
  it('reads anywhere as every pod and address, and names what is open', () => {
    const admitting = instance({ security: { networkPolicy: { allowedIngressCIDRs: ['10.0.0.0/8'] } } });
    const answer = asked([admitting], 'anywhere', 'agents/support', 'gateway');
    expect(answer.extent).toBe('some');
    expect(answer.open.map(({ from }: any) => from)).toEqual(['agents', '10.0.0.0-10.255.255.255']);
  });

  it('says that prometheus was read as a namespace', () => {
    const notesFor = (from: string) => asked(SHOP, from, 'shop/cart', 8080).notes;
    expect(notesFor('prometheus')).toEqual([expect.stringContaining('read as a namespace')]);
    expect(notesFor('prometheus:')).toEqual([]);
  });
});

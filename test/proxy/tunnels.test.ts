import { once } from 'node:events';
import { connect, createServer, type Server } from 'node:net';
import { networkInterfaces } from 'node:os';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { reaches } from '../hosts/support';
import { renderEnv, support } from '../support/render';
import { startDnsStub } from './dns-stub';
import { startSquid } from './squid';

// All three are on the loopback device of the network that test/proxy/isolated makes.
const [PUBLIC, A_POD, PRIVATE] = ['203.0.113.10', '198.51.100.10', '10.1.2.3'];

/** Listed names that lead where the proxy must not go. Every other name leads to PUBLIC. */
const REDIRECTED = {
  'private.example.org': [PRIVATE],
  'loopback.example.org': ['127.0.0.1'],
  'loopback6.example.org': ['::1'],
  'mapped.example.org': [`::ffff:${PRIVATE}`],
  'nat64.example.org': ['64:ff9b::a01:203'],
  '6to4.example.org': ['2002:a01:203::1'],
  'compatible.example.org': ['::a01:203'],
  'both.example.org': [PUBLIC, PRIVATE],
  'pod.example.org': [A_POD],
};

const result = renderEnv({
  cluster: { hostEgress: 'proxy', proxy: { image: 'squid:5.7' }, podCIDRs: ['198.51.100.0/24'] },
  instances: [
    support(
      { env: [{ name: 'ANTHROPIC_API_KEY', valueFrom: { secretKeyRef: { name: 'keys', key: 'anthropic' } } }] },
      {
        egress: {
          dns: 'cluster',
          https: ['needed', { host: 'api.example.com' }, { host: '*.example.org' }, { host: '**.example.net' }],
        },
        supplementalPolicies: [{ name: 'crm', egress: [{ to: [{ host: 'crm.example.com' }], ports: [8443] }] }],
      },
    ),
  ],
});

const servers: Server[] = [];
let connections = 0;
let dns: Awaited<ReturnType<typeof startDnsStub>>;
let squid: Awaited<ReturnType<typeof startSquid>>;

beforeAll(async () => {
  expect(Object.keys(networkInterfaces()), 'Run this suite with npm run test:proxy.').toEqual(['lo']);
  // Something answers at every address and port that a test tries, so only the proxy can be what refuses.
  for (const address of [PUBLIC, A_POD, PRIVATE, '127.0.0.1', '::1']) {
    for (const port of [80, 443, 8443]) {
      const server = createServer((socket) => {
        connections++;
        socket.on('error', () => socket.destroy()).end(`hello from ${address}:${port}`);
      });
      servers.push(server);
      await once(server.listen(port, address), 'listening');
    }
  }
  dns = await startDnsStub((name) => REDIRECTED[name] ?? [PUBLIC], 'api.example.com');
  squid = await startSquid(result.find('Deployment', 'support-egress'), result.find('ConfigMap', 'support-egress'));
});

afterAll(async () => {
  await squid?.stop();
  dns?.stop();
  for (const server of servers) server.close();
});

/** Sends a request to the port that the agent is pointed at, and returns all that comes back. */
async function ask(request: string) {
  const { value } = result.find('OpenClawInstance').spec.env.find(({ name }) => name === 'HTTPS_PROXY');
  const socket = connect(Number(new URL(value).port), '127.0.0.1');
  socket.write(`${request} HTTP/1.1\r\nConnection: close\r\n\r\n`);
  return Buffer.concat(await socket.toArray()).toString();
}

async function expectRefused(request: string) {
  const before = connections;
  expect(await ask(request)).toMatch(/^HTTP\/1.1 403 /);
  expect(connections).toBe(before);
}

test('Squid starts on the rendered config without a warning', () => {
  expect(squid.startUpLog).not.toMatch(/warning|error|fatal/i);
});

describe('Squid and reach agree', () => {
  test.each([
    ['a listed name', 'api.example.com', 443],
    ['a name that needed gave', 'api.anthropic.com', 443],
    ['a name in upper case', 'API.Example.COM', 443],
    ['a name with a final dot', 'api.example.com.', 443],
    ['one label below *.', 'a.example.org', 443],
    ['one label below **.', 'a.example.net', 443],
    ['three labels below **.', 'a.b.c.example.net', 443],
    ['a supplemental host on its port', 'crm.example.com', 8443],
  ])('%s connects', async (_, host, port) => {
    expect(await ask(`CONNECT ${host}:${port}`)).toMatch(new RegExp(`^HTTP/1.1 200 [^]*hello from ${PUBLIC}:${port}$`));
    expect(reaches(result, host, port)).toBe(true);
  });

  test.each([
    ['another name', 'other.example.com'],
    ['a name below a listed one', 'a.api.example.com'],
    ['a look-alike suffix', 'badapi.example.com'],
    ['a look-alike of a wildcard', 'a.badexample.org'],
    ['a look-alike of a dot', 'a.example-org.test'],
    ['a listed name as a prefix', 'api.example.com.other.test'],
    ['a wildcard as a prefix', 'a.example.org.other.test'],
    ['the domain of *. itself', 'example.org'],
    ['the domain of **. itself', 'example.net'],
    ['two labels below *.', 'a.b.example.org'],
  ])('%s is refused, and is never looked up', async (_, host) => {
    await expectRefused(`CONNECT ${host}:443`);
    expect(dns.asked).not.toContain(host);
    expect(reaches(result, host, 443)).toBe(false);
  });

  test.each([
    ['api.example.com', 8443],
    ['api.example.com', 80],
    ['crm.example.com', 443],
  ])('%s is refused on %i, another port than its own', async (host, port) => {
    await expectRefused(`CONNECT ${host}:${port}`);
    expect(reaches(result, host, port)).toBe(false);
  });
});

test.each([PUBLIC, `[::ffff:${PUBLIC}]`, '3405803786', '0xcb00710a'])(
  'the address %s is refused, though it is that of a listed name and has it as its own',
  (address) => expectRefused(`CONNECT ${address}:443`),
);

test.each(Object.entries(REDIRECTED))('%s is listed, and is refused since it resolves to %j', async (host) => {
  await expectRefused(`CONNECT ${host}:443`);
  expect(dns.asked).toContain(host);
});

test.each(['http://api.example.com:443/', 'http://egress-proxy:3128/squid-internal-mgr/config'])(
  'GET %s is refused, as is all but a tunnel',
  (url) => expectRefused(`GET ${url}`),
);

test("the pod's log names each host that was refused", async () => {
  await expectRefused('CONNECT logged.example.com:443');

  await expect.poll(squid.accessLog).toMatch(/TCP_DENIED\/403 \d+ CONNECT logged\.example\.com:443/);
});

import { readFileSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import { LOOPBACK, until } from '../cluster/support/server';
import { agent, claimUid } from './support/fixtures';
import { ref, useOperatedCluster } from './support/operated-cluster';
import { useStack } from './support/stack';

const stack = useStack();
const west = useOperatedCluster();

const ID = 'agents/support';
const tagged = (tag: string) => ({ instances: [agent(ID, { image: { tag } })] });

/** Tells Argo CD of the second cluster, by the IPv6 form of its address. Gives that URL. */
async function register() {
  const { clusters, users } = JSON.parse(readFileSync(west.server.kubeconfig('admin'), 'utf8'));
  const [{ cluster }, { user }] = [clusters[0], users[0]];
  const server = cluster.server.replace(LOOPBACK, `[::ffff:${LOOPBACK}]`);
  const tlsClientConfig = { caData: readFileSync(cluster['certificate-authority'], 'base64') };
  const { metadata, ...type } = ref('Secret', 'argocd/west');
  const labels = { 'argocd.argoproj.io/secret-type': 'cluster' };
  const stringData = { name: 'west', server, config: JSON.stringify({ bearerToken: user.token, tlsClientConfig }) };
  await stack.api.put([{ ...type, metadata: { ...metadata, labels }, stringData }]);
  return server;
}

beforeAll(() => stack.bootstrap(tagged('2026.6.1')));

it('another destination, with an IPv6 address and a last slash, starts the agent afresh and strands the old one', async () => {
  const uid = await claimUid(stack, `${ID}-data`);
  const argocd = { destination: { server: `${await register()}/` } };
  expect(stack.commitLoss({ prod: { argocd, ...tagged('2026.6.1') } })).toEqual([`environment-left ${ID}`]);
  await stack.refresh();
  await stack.settled();
  expect([undefined, uid]).not.toContain(await claimUid(west, `${ID}-data`));

  await stack.push({ argocd, ...tagged('2026.7.0') });
  const [old, now] = [await stack.reconciled(ID), await west.reconciled(ID)];
  expect([old.status.phase, old.spec.image.tag, now.spec.image.tag]).toEqual(['Running', '2026.6.1', '2026.7.0']);
  expect(await claimUid(stack, `${ID}-data`)).toBe(uid);
});

it('a removed environment leaves its agent running, and its Applications with no folder', async () => {
  expect(stack.commitLoss({ lab: { operator: { install: false } } })).toEqual([`environment-left ${ID}`]);
  await stack.refresh();
  await until('every Application to fail', async () => {
    const applications = await stack.api.list('/apis/argoproj.io/v1alpha1/applications');
    return applications.every(({ status }) => JSON.stringify(status.conditions ?? []).includes('path does not exist'));
  });
  expect((await west.reconciled(ID)).status.phase).toBe('Running');
});

import { describe, expect, test } from 'vitest';
import { networkOf } from '../support/network';
import { support } from '../support/render';
import { isKept, synced, waveOf } from './output';

const portal = {
  supplementalPolicies: [{ name: 'portal', ingress: [{ from: [{ namespace: 'portal' }], ports: ['gateway'] }] }],
};
const withPortal = (more = {}, environment = {}) =>
  synced({ instances: [support({}, { ...portal, ...more })], ...environment });

describe('order', () => {
  test('namespaces and CRDs come before the operator', () => {
    const result = withPortal();
    for (const object of [result.find('Namespace'), ...result.crds])
      expect(waveOf(object)).toBeLessThan(waveOf(result.find('Deployment')));
  });

  test.each([undefined, '-7', '3'])('policies come before an instance whose wave is %s', (wave) => {
    const result = withPortal(wave && { annotations: { 'argocd.argoproj.io/sync-wave': wave } });
    const policies = result.objects.filter(({ metadata }) => metadata.name.startsWith('support.'));
    expect(policies).toHaveLength(3);
    for (const policy of policies) expect(waveOf(policy)).toBeLessThan(waveOf(result.find('OpenClawInstance')));
  });

  test("a first sync retries until another Application's CRDs exist", () => {
    const result = withPortal();
    const options = result.find('OpenClawInstance').metadata.annotations['argocd.argoproj.io/sync-options'];
    expect(options).toContain('SkipDryRunOnMissingResource=true');
    for (const { spec } of result.applications) {
      expect(spec.syncPolicy.retry.limit).toBeGreaterThan(5);
      expect(spec.syncPolicy.syncOptions).toContain('ServerSideApply=true');
    }
  });

  test("the project, the root and the Applications share the root's last wave, so none waits for another", () => {
    const result = withPortal();
    const waves = [result.find('AppProject', 'openclaw-prod'), ...result.applications].map(waveOf);
    expect(new Set(waves)).toEqual(new Set([0]));
  });

  test("a removed namespace's Application goes while the project still lets it delete its policies", () => {
    const [before, after] = [withPortal(), synced({})];
    const markerOf = ({ objects }: typeof before) =>
      objects.find(({ metadata }) => metadata.name.includes('prune-order'));
    const application = before.applicationOf('OpenClawInstance', 'support');
    expect(application.metadata.finalizers).toHaveLength(1);
    // The two are pruned together, so they swap waves.
    expect(markerOf(after).metadata.name).not.toBe(markerOf(before).metadata.name);
    expect(isKept(markerOf(before))).toBe(false);
    expect(waveOf(markerOf(before))).toBeLessThan(waveOf(before.find('AppProject', 'openclaw-prod')));
    expect(before.find('Application', 'openclaw.prod.root').spec.syncPolicy.syncOptions).not.toContain(
      'PruneLast=true',
    );
  });

  test('an instance is pruned before its policies', () => {
    const result = withPortal({ prune: true });
    const instance = result.find('OpenClawInstance');
    const policies = result.objects.filter(({ metadata }) => metadata.name.startsWith('support.'));
    expect([instance, ...policies].map(isKept)).toEqual([false, false, false, false]);
    // Argo CD prunes the highest wave first, unless PruneLast puts everything in one.
    for (const policy of policies) expect(waveOf(instance)).toBeGreaterThan(waveOf(policy));
    const { syncOptions } = result.applicationOf('OpenClawInstance', 'support').spec.syncPolicy;
    expect(syncOptions).not.toContain('PruneLast=true');
  });
});

describe('comparison', () => {
  const optionsOf = (name: string) =>
    withPortal()
      .find('Application', `openclaw.prod.${name}`)
      .metadata.annotations['argocd.argoproj.io/compare-options'].split(',');

  test.each(['operator', 'ns.agents'])('%s sees a default that comes back when a field is removed', (name) => {
    expect(optionsOf(name)).toEqual(['ServerSideDiff=true', 'IncludeMutationWebhook=true']);
  });

  test("the root does not take an Application's status for drift", () => {
    expect(optionsOf('root')).toEqual(['ServerSideDiff=true']);
    const [{ jsonPointers }] = withPortal().find('Application', 'openclaw.prod.root').spec.ignoreDifferences;
    expect(jsonPointers).toEqual(expect.arrayContaining(['/operation', expect.stringContaining('refresh')]));
  });
});

describe('deletion', () => {
  const kept = (result: ReturnType<typeof synced>) =>
    result.objects
      .filter(isKept)
      .map(({ kind, metadata }) => `${kind} ${metadata.name}`)
      .sort();
  const always = ['AppProject openclaw-prod', 'Namespace openclaw-operator-system'];

  test.each([
    ['has no volume', { spec: { storage: { persistence: { enabled: false } } } }],
    ['skips its backup', { annotations: { 'openclaw.rocks/skip-backup': 'true' } }],
  ])('the base policy stays if a pruned instance %s, since its pod then outlives it', (_, more) => {
    expect(kept(withPortal({ prune: true, ...more }))).toContain('NetworkPolicy support.base');
  });

  test('what holds data or isolates it is kept, and other access is revoked', () => {
    const result = withPortal();
    expect(kept(result)).toEqual(
      [...always, 'Namespace agents', 'NetworkPolicy support.base', 'OpenClawInstance support'].sort(),
    );
    expect(result.crds.map(isKept)).toEqual([true, true, true]);
  });

  test('`prune` lifts the protection of an instance with its base policy, and of a namespace', () => {
    expect(kept(withPortal({ prune: true }, { namespaces: { agents: { prune: true } } }))).toEqual(always);
  });

  test("a user's own sync options do not displace the protection", () => {
    const result = withPortal({ annotations: { 'argocd.argoproj.io/sync-options': 'Validate=false' } });
    expect(isKept(result.find('OpenClawInstance'))).toBe(true);
  });

  test('nothing deletes in the foreground', () => {
    for (const { metadata, spec } of withPortal({ prune: true }).applications) {
      expect(spec.syncPolicy.syncOptions).toContain('PrunePropagationPolicy=background');
      expect((metadata.finalizers ?? []).filter((name: string) => !name.endsWith('/background'))).toEqual([]);
    }
  });
});

const actions = (...allowedActions: string[]) => ({ selfConfigure: { enabled: true, allowedActions } });

test.each([
  [{}, []],
  [{ autoUpdate: { enabled: true } }, ['/spec/image/tag']],
  [{ autoUpdate: { enabled: true }, image: { digest: `sha256:${'a'.repeat(64)}` } }, []],
  [{ restoreFrom: 'backups/support' }, ['/spec/restoreFrom']],
  [actions(), []],
  [actions('skills', 'envVars'), ['/spec/skills', '/spec/env']],
  [actions('config', 'workspaceFiles'), ['/spec/config/raw', '/spec/workspace/initialFiles']],
  [{ selfConfigure: { enabled: false, allowedActions: ['skills'] } }, []],
])('with %j, exactly %j is ignored, on that instance alone', (settings, jsonPointers) => {
  const { applicationOf } = synced({ instances: [support(settings), support({}, { name: 'other' })] });
  const { ignoreDifferences = [], syncPolicy } = applicationOf('OpenClawInstance', 'support').spec;
  const entry = {
    group: 'openclaw.rocks',
    kind: 'OpenClawInstance',
    name: 'support',
    namespace: 'agents',
    // A dry run with Git's value in an ignored field raises it.
    jsonPointers: [...jsonPointers, '/metadata/generation'],
  };
  expect(ignoreDifferences).toEqual(jsonPointers.length > 0 ? [entry] : []);
  expect(syncPolicy.syncOptions.includes('RespectIgnoreDifferences=true')).toBe(jsonPointers.length > 0);
});

test("a switch between static and operator is isolated throughout, even before the operator's policy exists", () => {
  const [fixed, operated] = ['static', 'operator'].map((policy) => withPortal({ policy }));
  for (const result of [fixed, operated]) {
    const network = networkOf([fixed.find('OpenClawInstance'), result.find('NetworkPolicy', 'support.base')]);
    const [pod] = network.find('agents/support');
    expect([network.isIsolated(pod, 'ingress'), network.isIsolated(pod, 'egress')]).toEqual([true, true]);
  }
});

import { describe, expect, it } from 'vitest';
import { findingsOf, including, manifest, testsOf, withInstance } from './findings-of';

const on = (version: string, spec: object = {}, environment: object = {}) =>
  withInstance(spec, {}, { operator: { version, install: false }, ...environment });

const netbird = { enabled: true, setupKeySecretRef: { name: 'netbird' } };
const tailscale = { enabled: true, authKeySecretRef: { name: 'tailscale' } };

describe('two-meshes', () => {
  const { finds, accepts } = testsOf('two-meshes');
  finds('both', on('0.39.0', { netbird, tailscale }), 'warning', 'netbird.enabled', 'Tailscale wins');
  accepts('one', on('0.39.0', { netbird, tailscale: { enabled: false } }));

  it('is the only finding about NetBird, which does not run', () => {
    const found = findingsOf(on('0.40.0', { netbird: { enabled: true }, tailscale, registry: 'mirror.example.com' }));
    expect(found.filter(({ path }) => path?.includes('netbird')).map(({ rule }) => rule)).toEqual(['two-meshes']);
  });
});

describe('mesh-without-key', () => {
  const { finds, accepts } = testsOf('mesh-without-key');
  finds('NetBird with no Secret', on('0.39.0', { netbird: { enabled: true } }), 'warning', 'netbird.setupKeySecretRef');
  finds(
    'Tailscale with no Secret',
    on('0.38.3', { tailscale: { enabled: true } }),
    'warning',
    'tailscale.authKeySecretRef',
  );
  accepts('a Secret for NetBird', on('0.39.0', { netbird }));
  accepts('a Secret for Tailscale', on('0.38.3', { tailscale }));
  accepts('a mesh that is off', on('0.39.0', { tailscale: { enabled: false }, netbird: { enabled: false } }));
});

describe('netbird-cannot-start', () => {
  const { finds, accepts } = testsOf('netbird-cannot-start');
  finds('it in the next release too', on('0.40.0', { netbird }), 'warning', 'netbird.enabled', '0.40.0');
  accepts('NetBird switched off', on('0.40.0', { netbird: { enabled: false } }));
});

describe('netbird-outside-registry', () => {
  const { finds, accepts } = testsOf('netbird-outside-registry');
  const registry = 'mirror.example.com';
  finds("the instance's registry", on('0.39.0', { netbird, registry }), 'warning', 'enabled', 'image.repository');
  finds("the cluster's", on('0.39.0', { netbird }, { clusterDefaults: { registry } }), 'warning', 'enabled');
  accepts('no registry', on('0.39.0', { netbird }));
  accepts('a copy', on('0.39.0', { netbird: { ...netbird, image: { repository: `${registry}/nb` } }, registry }));
});

describe('managed-file-path', () => {
  const { finds, accepts } = testsOf('managed-file-path');
  const files = (...paths: string[]) => ({ managedFiles: paths.map((path) => ({ path })) });
  const inWorkspace = (workspace: object) => on('0.39.0', { workspace });
  finds('a path that leaves', inWorkspace(files('a/../../b')), 'warning', 'managedFiles[0].path', 'inside');
  finds('one file twice', inWorkspace(files('A.md', './A.md')), 'warning', 'managedFiles[1].path', 'twice');
  finds(
    'one in an additional workspace',
    inWorkspace({ additionalWorkspaces: [{ name: 'a', ...files('..') }] }),
    'warning',
    'additionalWorkspaces[0].managedFiles[0].path',
  );
  accepts('a path that comes back', inWorkspace(files('a/../b', '..c')));
  accepts(
    'one name in two workspaces',
    inWorkspace({ ...files('A.md'), additionalWorkspaces: [{ name: 'a', ...files('A.md') }] }),
  );
});

describe('service-monitor-deleted', () => {
  const { finds, accepts } = testsOf('service-monitor-deleted');
  const monitor = (name: string, namespace?: string) =>
    manifest('monitoring.coreos.com/v1', 'ServiceMonitor', name, { spec: {} }, namespace);
  finds('one named as the instance', including([monitor('support')], on('0.39.0')), 'warning', 'name', 'deletes');
  finds('it on a release that is not built in', including([monitor('support')], on('0.41.0')), 'warning', 'name');
  accepts('it on 0.38.3', including([monitor('support')], on('0.38.3')));
  accepts('another name or namespace', including([monitor('mine'), monitor('support', 'other')], on('0.40.0')));
});

const browsing = (tag: string, config?: object) => ({ image: { tag }, chromium: { enabled: true }, config });

describe('browser-needs-color', () => {
  const { finds, accepts } = testsOf('browser-needs-color');
  const colored = (...names: string[]) => ({
    raw: { browser: { profiles: Object.fromEntries(names.map((name) => [name, { color: '#4285F4' }])) } },
  });
  const old = (config?: object) => on('0.40.0', browsing('2026.7.1-slim', config));
  finds('an old agent on 0.40', old(), 'error', 'chromium.enabled', '2026.8.1');
  finds('one profile left', old(colored('default')), 'error', 'enabled', 'set browser.profiles.chrome.color in');
  finds('a config outside the render', old({ configMapRef: { name: 'config' } }), 'warning', 'enabled');
  finds('a config that merges with the volume', old({ mergeMode: 'merge' }), 'warning', 'enabled');
  accepts('both colors', old(colored('default', 'chrome')));
  accepts('that agent on 0.39', on('0.39.0', browsing('2026.7.1')));
  accepts('a newer agent', on('0.40.0', browsing('2026.10.2')));
  accepts('a tag that names no version', on('0.40.0', browsing('latest')));
});

describe('retired-browser-keys', () => {
  const { finds, accepts } = testsOf('retired-browser-keys');
  finds('a new agent on 0.39', on('0.39.0', browsing('2026.8.1')), 'info', 'chromium.enabled', '0.40.0');
  accepts('the release that fixed it', on('0.40.0', browsing('2026.8.1')));
  accepts('an older agent', on('0.38.3', browsing('2026.7.1')));
});

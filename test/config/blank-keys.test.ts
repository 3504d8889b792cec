import { describe, expect, it } from 'vitest';
import { reach } from '../../src/index';
import { tempFolder } from '../support/command';
import { renderEnv, support } from '../support/render';

const blanksIn = (environment: object) =>
  renderEnv({ operator: { install: false }, instances: [support()], ...environment }).of('blank-key');
const instance = (more: object, spec = {}) => ({ instances: [support(spec, more)] });

describe.each([null, undefined])('%s', (blank) => {
  it.each<[string, object]>([
    ['guardrails', { guardrails: blank }],
    ['expect', { expect: blank }],
    ['teams', { teams: blank }],
    ['cluster', { cluster: blank }],
    ['instanceDefaults', { instanceDefaults: blank }],
    ['hostEgress', { cluster: { hostEgress: blank } }],
    ['podCIDRs', { cluster: { podCIDRs: blank } }],
    ['defaultDeny', { namespaces: { agents: { defaultDeny: blank } } }],
    ['destination', { argocd: { repoURL: 'https://git.example.com/a.git', destination: blank } }],
    ['instance', { waive: [{ rule: 'latest-tag', reason: 'For now.', instance: blank }] }],
    ['egress', instance({ egress: blank })],
    ['enabled', instance({ supplementalPolicies: [{ name: 'a', enabled: blank }] })],
    ['security', instance({}, { security: blank })],
    ['runtimeClassName', instance({}, { availability: { runtimeClassName: blank } })],
    ['basicAuth', instance({}, { networking: { ingress: { security: { basicAuth: blank } } } })],
    ['port', instance({}, { security: { networkPolicy: { additionalEgress: [{ ports: [{ port: blank }] }] } } })],
  ])('is an error for %s', (key, environment) => {
    expect(blanksIn(environment)).toMatchObject([{ severity: 'error', path: expect.stringMatching(`\\.${key}$`) }]);
  });

  it('is an error where the key would take a wider value from the defaults', () => {
    const instanceDefaults = { egress: { https: 'anywhere' } };
    expect(blanksIn({ instanceDefaults, ...instance({ egress: blank }) })).toMatchObject([{ severity: 'error' }]);
  });

  it('is fine for keys whose absence is harmless', () => {
    const more = { labels: blank, supplementalPolicies: blank, prune: blank, waive: blank };
    const spec = { image: blank, chromium: blank, networking: blank, backup: blank };
    expect(blanksIn({ argocd: blank, include: blank, objects: blank, ...instance(more, spec) })).toEqual([]);
  });
});

it('takes undefined for "as inherited" on a harmless key', () => {
  const instanceDefaults = { spec: { skills: ['weather'] } };
  expect(blanksIn({ instanceDefaults, ...instance({}, { skills: undefined }) })).toEqual([]);
});

it("reports a namespace's settings that are undefined as a whole", () => {
  expect(blanksIn({ namespaces: { agents: undefined } })).toHaveLength(1);
});

it('is lifted by a waiver, and then renders and answers as if the key were left out', () => {
  const environment = { instances: [support()], operator: { install: false } };
  const waived = { ...environment, guardrails: null, waive: [{ rule: 'blank-key', reason: 'None yet.' }] };
  const config = tempFolder({ 'openclaw.config.json': { environments: { prod: waived } } });

  expect(renderEnv(waived).objects).toEqual(renderEnv(environment).objects);
  expect(reach('portal', 'agents/support', 'gateway', { config }).allowed).toBe(false);
});

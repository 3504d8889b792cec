import { describe, expect, test } from 'vitest';
import { reach } from '../../src/index';
import { BACK_ENDS, errorsAndWarnings, hosts, withHttps } from '../hosts/support';
import { tempFolder } from '../support/command';
import { support } from '../support/render';

const entry = (to: unknown, allowed: boolean) => ({ from: { instance: 'agents/support' }, to, port: 443, allowed });
const calling = (value: string) => ({ spec: { env: [{ name: 'CRM_URL', value }] } });

describe.each(BACK_ENDS)('under %s', (backEnd) => {
  const list = hosts('crm.example.com');

  test('expectations take hosts', () => {
    const holding = [
      entry({ host: 'crm.example.com' }, true),
      entry('www.example.com', false),
      entry({ cidr: '10.0.0.0/8' }, false),
    ];
    expect(withHttps(backEnd, list, {}, { expect: holding }).of('expect')).toEqual([]);
    const broken = [entry({ host: '*.example.com' }, false), entry('anywhere', false), entry('www.example.com', true)];
    expect(
      withHttps(backEnd, list, {}, { expect: broken })
        .of('expect')
        .map(({ severity }) => severity),
    ).toEqual(['error', 'error', 'error']);
  });

  test('a URL in the spec must be on the list', () => {
    expect(errorsAndWarnings(withHttps(backEnd, list, calling('https://crm.example.com/v1')))).not.toContain(
      'warning no-egress',
    );
    expect(withHttps(backEnd, list, calling('https://wiki.example.com')).of('no-egress')).toMatchObject([
      { message: expect.stringContaining('Add {host: wiki.example.com} to egress.https') },
    ]);
  });
});

describe('the lines that would allow a host', () => {
  const own = {
    supplementalPolicies: [{ name: 'a', ingress: [{ from: [{ namespace: 'portal' }], ports: ['gateway'] }] }],
  };
  const answer = (more: object, environment = {}) => {
    const instances = [support({}, { egress: { https: 'none' }, ...more })];
    const folder = tempFolder({
      'openclaw.config.yaml': { environments: { prod: { operator: { install: false }, instances, ...environment } } },
    });
    return reach('agents/support', 'api.example.com', 443, { config: `${folder}/openclaw.config.yaml` });
  };

  test('name it, and say that a back end is needed', () => {
    expect(answer({})).toMatchObject({
      remedies: [{ lines: expect.stringMatching(/^supplementalPolicies:[^]*host: api.example.com/) }],
      notes: [expect.stringContaining('cluster.hostEgress')],
    });
  });

  test('repeat no key that the instance has, though they need it where only the defaults have it', () => {
    expect(answer(own).remedies[0].lines).toMatch(/^- name: to-api-example-com/);
    expect(answer({}, { instanceDefaults: own }).remedies[0].lines).toMatch(/^supplementalPolicies:/);
  });
});

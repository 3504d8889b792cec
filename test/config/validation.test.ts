import { describe, expect, test } from 'vitest';
import { render } from '../../src/index';
import { renderEnv, support } from '../support/render';

const errorsOf = (environment: object) =>
  renderEnv(environment)
    .findings.filter(({ severity }) => severity === 'error')
    .map(({ rule, path, message }) => ({ rule, path: path?.replace('environments.prod.', ''), message }));

const inSpec = (spec: object) => ({ instances: [support(spec)] });
const inValues = (values: object) => ({ operator: { values } });

describe('an unknown key is an error that says what was meant', () => {
  test.each<[object, string, RegExp]>([
    [inSpec({ imgae: {} }), 'instances[0].spec.imgae', /not a field of operator 0\.38\.3.*Did you mean image\?/],
    [
      inSpec({ allowedIngressNamespaces: [] }),
      'instances[0].spec.allowedIngressNamespaces',
      /spec\.security\.networkPolicy\.allowedIngressNamespaces/,
    ],
    [
      inSpec({ supplementalPolicies: [] }),
      'instances[0].spec.supplementalPolicies',
      /Did you mean supplementalPolicies/,
    ],
    [inSpec({ 'image.tag': 'a' }), 'instances[0].spec["image.tag"]', /a key of its own/],
    [inSpec({ workspace: { managedFiles: [{ path: 'A.md' }] } }), 'instances[0].spec.workspace.managedFiles', /0\.39/],
    [
      inSpec({ sidecars: [{ name: 'a', image: 'busybox:1.37', imagePullPolcy: 'Always' }] }),
      'instances[0].spec.sidecars[0].imagePullPolcy',
      /imagePullPolicy/,
    ],
    [inSpec({ constructor: {} }), 'instances[0].spec.constructor', /not a field/],
    [inSpec({ imgae: null }), 'instances[0].spec.imgae', /image/],
    [{ instances: [support({}, { skills: [] })] }, 'instances[0].skills', /spec\.skills/],
    [{ watchNamespaces: [] }, 'watchNamespaces', /operator\.values\.watchNamespaces/],
    [
      inValues({ metrics: { port: 1 } }),
      'operator.values.metrics.port',
      /Helm would ignore it.*metrics\.service\.port/,
    ],
    [{ clusterDefaults: { security: {} } }, 'clusterDefaults.security', /The keys here are registry/],
    [{ instanceDefaults: { name: 'a' }, ...inSpec({}) }, 'instanceDefaults.name', /not a key/],
  ])('%j', (environment, path, message) => {
    expect(errorsOf(environment)).toEqual([{ rule: 'unknown-field', path, message: expect.stringMatching(message) }]);
  });
});

describe('a format that the CRD leaves open is checked', () => {
  test.each<[object, RegExp]>([
    [inSpec({ resources: { limits: { cpu: 2 } } }), /must be text\. Put it in quotes/],
    [inSpec({ resources: { limits: { memory: '4GB' } } }), /not a quantity/],
    [inSpec({ suspended: 'true' }), /Remove the quotes/],
    [inSpec({ skills: 'one' }), /must be a list/],
    [inSpec({ skills: ['a', 'a'] }), /repeats item 0/],
    [inSpec({ env: [{ name: 'A' }, { name: 'A' }] }), /same name as item 0/],
    [inSpec({ image: { tag: '' } }), /empty tag and no digest/],
    [inSpec({ image: { digest: 'abc' } }), /not an image digest/],
    [inSpec({ backup: { schedule: '0 2 * *' } }), /needs 5 fields/],
    [inSpec({ backup: { schedule: '0 2 * * 7' } }), /day of the week/],
    [inSpec({ backup: { schedule: '*/0 * * * *' } }), /minute/],
    [inSpec({ observability: { metrics: { port: 70000 } } }), /not a port/],
    [inSpec({ availability: { nodeSelector: { 'a b': 'c' } } }), /label's key/],
    [inSpec({ availability: { nodeSelector: { a: 'c d' } } }), /label's value/],
    [inSpec({ security: { networkPolicy: { allowedEgressCIDRs: ['010.0.0.0/8'] } } }), /leading zeros/],
    [inSpec({ security: { networkPolicy: { allowedEgressCIDRs: ['api.example.com'] } } }), /cannot name a host/],
    [
      inSpec({ security: { networkPolicy: { additionalEgress: [{ ports: [{ port: 1, protocol: 'tcp' }] }] } } }),
      /Did you mean TCP/,
    ],
    [inSpec({ security: { networkPolicy: { additionalEgress: [{ to: [{}] }] } } }), /names no peer/],
    [inSpec({ config: { raw: { when: new Date(0) } } }), /JSON cannot hold/],
    [inSpec({ config: { raw: { half: '\ud83e' } } }), /not valid Unicode/],
    [{ instances: [support({}, { name: 'a.b' })] }, /a Service cannot be named/],
    [{ instances: [support({}, { name: '../../escape' })] }, /a Service cannot be named/],
    [{ instances: [support({}, { namespace: '..' })] }, /namespace's name/],
    [inValues({ logLevel: 'warn' }), /log level/],
    [inValues({ metrics: { bindAddress: '8443' } }), /:8443/],
    [inValues({ image: { tag: 1.1 } }), /Put it in quotes/],
    [{ operator: { version: '0.39' } }, /all three parts/],
    [{ cluster: { prometheus: { podLabels: { a: 'b' } } } }, /no namespace/],
    [{ argocd: { repoURL: 'https://bot:hunter2@git.example.com/a.git' } }, /^(?!.*hunter2).*holds a password/],
    [{ argocd: { repoURL: 'https://git.example.com/a.git', path: '../up' } }, /inside a repository/],
  ])('%j', (environment, message) => {
    expect(errorsOf(environment)).toEqual([
      expect.objectContaining({ rule: 'invalid-value', message: expect.stringMatching(message) }),
    ]);
  });

  test.each(['@daily', '0 2 * * mon-fri', '*/15 0-6,22 1 JAN ?'])('the schedule %s is fine', (schedule) => {
    expect(errorsOf(inSpec({ backup: { schedule } }))).toEqual([]);
  });

  test("an environment's name cannot leave the output folder", () => {
    expect(render({ environments: { '../up': {} } })).toMatchObject({
      files: {},
      findings: [{ rule: 'invalid-value' }],
    });
  });
});

describe('${NAME}', () => {
  const severities = (environment: object) =>
    renderEnv(environment)
      .of('unexpanded-variable')
      .map(({ severity }) => severity);

  test.each<[object, string[]]>([
    [inSpec({ registry: '${REGISTRY:=a}' }), ['error']],
    [inSpec({ backup: { retentionDays: '${DAYS}' } }), ['error']],
    [inValues({ image: { repository: '${repo}/operator' } }), ['error']],
    [inSpec({ env: [{ name: 'A', value: '${B}' }] }), ['warning']],
    [inSpec({ podAnnotations: { a: '${B}' } }), ['warning']],
    [inSpec({ workspace: { initialFiles: { 'run.sh': 'echo ${HOME}' } } }), []],
    [inSpec({ sidecars: [{ name: 'a', command: ['sh', '-c', 'echo ${HOME}'] }] }), []],
  ])('in %j gives %j', (environment, expected) => {
    expect(severities(environment)).toEqual(expected);
  });
});

test('all faults come in one run, those of the schema and those of the rules', () => {
  const environment = {
    operator: { values: { replicas: 2 } },
    instances: [support({ imgae: {}, autoUpdate: { enabled: true, checkInterval: '5m' } }), { name: 'other' }],
    waive: [{ rule: 'unknown-field' }],
  };

  expect(
    errorsOf(environment)
      .map(({ path }) => path)
      .sort(),
  ).toEqual([
    'instances[0].spec.autoUpdate.checkInterval',
    'instances[0].spec.imgae',
    'instances[1].namespace',
    'operator.values.replicas',
    'waive[0].reason',
  ]);
});

test('a value that holds itself is refused', () => {
  const raw: Record<string, unknown> = {};
  Object.assign(raw, { a: raw, b: raw });

  expect(errorsOf(inSpec({ config: { raw } }))).toMatchObject([{ rule: 'limit-exceeded' }]);
  expect(errorsOf({ instanceDefaults: { spec: { config: { raw } } }, ...inSpec({ config: { raw } }) })).toContainEqual(
    expect.objectContaining({ rule: 'limit-exceeded' }),
  );
});

test('a null in config.raw reaches the output, and so does an empty list', () => {
  const raw = { a: null, b: [], c: { d: [null] } };

  expect(renderEnv(inSpec({ config: { raw } })).find('OpenClawInstance').spec.config.raw).toEqual(raw);
});

test('null on a chart value that the templates need is an error', () => {
  expect(errorsOf(inValues({ metrics: null }))).toMatchObject([
    { rule: 'missing-field', path: 'operator.values.metrics' },
  ]);
});

describe('a waiver', () => {
  const root = support({ security: { podSecurityContext: { runAsNonRoot: false } } });
  const [{ rule }] = renderEnv({ instances: [root] }).findings.filter(({ severity }) => severity === 'warning') as any;
  const rulesWith = (more: object) =>
    renderEnv({ instances: [root, { ...root, name: 'other' }], ...more })
      .findings.filter(({ severity }) => severity !== 'info')
      .map((finding) => finding.rule);

  test('accepts the findings of its rule, for one instance or for all', () => {
    expect(rulesWith({ waive: [{ rule, reason: 'why' }] })).toEqual([]);
    expect(rulesWith({ waive: [{ rule, instance: 'agents/other', reason: 'why' }] })).toEqual([rule]);
    expect(rulesWith({ instanceDefaults: { waive: [{ rule, reason: 'why' }] } })).toEqual([]);
  });

  test('is a finding when it accepts nothing', () => {
    expect(rulesWith({ waive: [{ rule, instance: 'agents/absent', reason: 'why' }] })).toEqual([
      rule,
      rule,
      'unused-waiver',
    ]);
  });

  test('needs a reason and a rule that exists', () => {
    expect(errorsOf({ waive: [{ rule, reason: ' ' }] })).toMatchObject([{ path: 'waive[0].reason' }]);
    expect(renderEnv({ waive: [{ rule: `${rule}s`, reason: 'why' }] }).of('unused-waiver')).toMatchObject([
      { message: expect.stringContaining(`Did you mean ${rule}?`) },
    ]);
  });

  test('cannot accept a schema error', () => {
    const result = renderEnv({ ...inSpec({ imgae: {} }), waive: [{ rule: 'unknown-field', reason: 'why' }] });

    expect(result.of('unknown-field')).toHaveLength(1);
    expect(result.of('unused-waiver')[0]?.message).toContain('cannot be waived');
  });
});

test.each([{ protocol: null }, { endPort: null }, { protocol: undefined }])(
  'a raw port whose only key is blank is an error, and not every TCP port: %j',
  (port) => {
    const supplementalPolicies = [{ name: 'portal', ingress: [{ from: [{ namespace: 'portal' }], ports: [port] }] }];

    expect(errorsOf({ instances: [support({}, { supplementalPolicies })] })).toMatchObject([
      { message: expect.stringContaining('every TCP port') },
    ]);
  },
);

test('a broken item hides no repeat elsewhere in its list', () => {
  const env = [{ name: 'A' }, { value: 'no name' }, { value: 'none either' }, { name: 'A' }];

  expect(errorsOf(inSpec({ env })).map(({ path }) => path?.replace('instances[0].spec.', ''))).toEqual([
    'env[1].name',
    'env[2].name',
    'env[3]',
  ]);
});

test('a text of many megabytes is a finding', () => {
  const initialFiles = { NOTES: 'a b'.repeat(4e6) };

  expect(errorsOf(inSpec({ workspace: { initialFiles } }))).toContainEqual(
    expect.objectContaining({ rule: 'object-too-large' }),
  );
});

test("a value that is quoted back is shown without a URL's password", () => {
  const ingress = {
    enabled: true,
    hosts: [{ host: 'https://me:hunter2@agent.example.com' }],
    tls: [{ secretName: 'tls' }],
  };

  expect(errorsOf(inSpec({ networking: { ingress } }))).toMatchObject([
    { message: expect.stringContaining('"https://***@agent.example.com"') },
  ]);
});

describe('a key with nothing after it that would widen access is a warning where Kubernetes or the operator defines it', () => {
  const inPolicy = (networkPolicy: object) => ({ security: { networkPolicy } });
  const named = { matchLabels: { team: 'a' } };

  test.each<[object, string]>([
    [
      inPolicy({ additionalEgress: [{ to: [{ podSelector: named }], ports: [{ protocol: 'TCP', port: null }] }] }),
      'port',
    ],
    [inPolicy({ additionalEgress: [{ to: [{ namespaceSelector: { matchLabels: null } }] }] }), 'matchLabels'],
    [inPolicy({ additionalEgress: [{ to: [{ namespaceSelector: named, podSelector: null }] }] }), 'podSelector'],
    [inPolicy({ allowSameNamespaceIngress: null }), 'allowSameNamespaceIngress'],
    [
      { networking: { metricsIngress: { from: 'AllowedPeers', allowedNamespaces: ['a'], podSelector: null } } },
      'podSelector',
    ],
  ])('%j', (spec, key) => {
    expect(renderEnv(inSpec(spec)).of('blank-key')).toMatchObject([{ path: expect.stringMatching(`\\.${key}$`) }]);
  });
});

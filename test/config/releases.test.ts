import { describe, expect, test } from 'vitest';
import editorSchema from '../../imports/config.schema.json';
import { builtInCrds } from '../../src/operator/crds';
import { BUILT_IN_VERSIONS } from '../../src/operator/versions';
import { renderEnv, support } from '../support/render';

const errors = ({ findings }: { findings: readonly any[] }) => findings.filter(({ severity }) => severity === 'error');

/** The built-in CRDs, as a later release might have changed them. */
function vendored(change: (specFields: any) => void) {
  const crds: any[] = JSON.parse(JSON.stringify(builtInCrds()));
  change(crds[0].spec.versions[0].schema.openAPIV3Schema.properties.spec.properties);
  return Object.fromEntries(crds.map((crd) => [`vendor/${crd.metadata.name}.json`, crd]));
}

const operatorImage = (result) => result.find('Deployment').spec.template.spec.containers[0].image;

test.each(BUILT_IN_VERSIONS)('operator %s is installed with no files and no finding', (version) => {
  const result = renderEnv({ operator: { version }, instances: [support({ image: { tag: '2026.8.1' } })] });

  expect(result.findings).toEqual([]);
  expect(operatorImage(result).split(':')[1]).toBe(`v${version}`);
});

test('no version means 0.38.3', () => {
  expect(renderEnv({}).files).toEqual(renderEnv({ operator: { version: '0.38.3' } }).files);
});

describe.each<[string, string, string, object]>([
  ['netbird', '0.38.3', '0.39.0', { netbird: { hostname: 'a' } }],
  [
    'managedFiles',
    '0.38.3',
    '0.39.0',
    { workspace: { additionalWorkspaces: [{ name: 'a', managedFiles: [{ path: 'A.md' }] }] } },
  ],
  ['image', '0.39.0', '0.40.0', { gateway: { image: { tag: '1.28' } } }],
  ['collector', '0.38.3', '0.40.0', { observability: { metrics: { collector: { image: { tag: '0.130.0' } } } } }],
])('the field %s', (key, lacking, since, spec) => {
  const on = (operator: object) => renderEnv({ operator, instances: [support(spec)] });

  test.each([true, false])(`is an error on ${lacking} that names ${since}, with install: %s`, (install) => {
    expect(errors(on({ version: lacking, install }))).toMatchObject([
      { rule: 'unknown-field', message: expect.stringMatching(`${key} is not a field.*came with operator ${since}`) },
    ]);
  });

  test(`is rendered on ${since}`, () => {
    expect(on({ version: since }).find('OpenClawInstance').spec).toMatchObject(spec);
  });
});

test('the cluster defaults take uvImage from 0.40.0', () => {
  const clusterDefaults = { runtimeDeps: { uvImage: { tag: '0.7' } } };
  const on = (version: string) => renderEnv({ operator: { version }, clusterDefaults });

  expect(errors(on('0.39.0'))).toMatchObject([{ message: expect.stringContaining('came with operator 0.40.0') }]);
  expect(on('0.40.0').find('OpenClawClusterDefaults').spec).toEqual(clusterDefaults);
});

test("the editor's schema says which release brought a field", () => {
  const { InstanceSpec, RuntimeDeps } = editorSchema.definitions;

  expect(InstanceSpec.properties.netbird.description).toMatch(/Since operator 0\.39\.0\.$/);
  expect(RuntimeDeps.properties.uvImage.description).toMatch(/Since operator 0\.40\.0\.$/);
  expect(InstanceSpec.properties.tailscale.description).not.toContain('Since');
});

test('a misspelt field is an error on a later built-in release too', () => {
  expect(errors(renderEnv({ operator: { version: '0.40.0' }, instances: [support({ netbrid: {} })] }))).toMatchObject([
    { message: expect.stringContaining('Did you mean netbird?') },
  ]);
});

describe('under watchNamespaces, in its own namespace', () => {
  const readable = (version: string, crds?: string[]) =>
    renderEnv({ operator: { version, crds, values: { watchNamespaces: ['agents'] } } }, { 'crds.json': builtInCrds() })
      .find('Role', 'openclaw-operator-manager-role-operator-ns')
      .rules.flatMap(({ resources }) => resources);

  test('0.38.3 reads every kind that it watches', () => {
    expect(readable('0.38.3')).toEqual(expect.arrayContaining(['secrets', 'statefulsets', 'openclawinstances']));
  });

  test.each<[string, string[]?]>([['0.39.0'], ['0.40.0'], ['0.39.2', ['crds.json']]])(
    '%s reads Secrets alone',
    (version, crds) => {
      expect(readable(version, crds)).toEqual(['secrets']);
    },
  );
});

test('installing a release with no built-in CRDs is an error that points to operator.crds', () => {
  expect(errors(renderEnv({ operator: { version: '0.39.1' } }))).toMatchObject([
    { path: 'environments.prod.operator.version', message: expect.stringContaining('operator.crds') },
  ]);
});

describe('with supplied CRDs', () => {
  const files = vendored((fields) => {
    fields.mesh = { type: 'object', properties: { size: { type: 'integer', maximum: 3 } } };
    delete fields.plugins;
  });
  const rendering = (spec: object, more = {}, crds: Record<string, unknown> = files) =>
    renderEnv({ operator: { version: '0.39.1', crds: ['vendor/*.json'] }, instances: [support(spec, more)] }, crds);

  test('they are rendered, with the image of that release', () => {
    const result = rendering({ mesh: { size: 2 } });

    expect(result.crds.map(({ spec }) => spec)).toEqual(
      expect.arrayContaining(Object.values(files).map(({ spec }) => spec)),
    );
    expect(result.crds).toHaveLength(3);
    expect(operatorImage(result)).toMatch(/:v0\.39\.1$/);
    expect(result.find('OpenClawInstance').spec.mesh).toEqual({ size: 2 });
  });

  test.each<[object, RegExp]>([
    [{ mesh: { size: 4 } }, /at most 3/],
    [{ mesh: { sise: 1 } }, /not a field of operator 0\.39\.1.*Did you mean size/],
    [{ plugins: ['a'] }, /not a field/],
    [{ security: { networkPolicy: { allowedEgressCIDRs: ['10.0.0.1'] } } }, /no prefix length/],
  ])('%j is checked against them', (spec, message) => {
    expect(errors(rendering(spec))).toMatchObject([{ message: expect.stringMatching(message) }]);
  });

  test('a later field that they lack names the release that has it', () => {
    expect(errors(rendering({ gateway: { image: {} } }))).toMatchObject([
      { message: expect.stringMatching(/came with operator 0\.40\.0.*CRD files/) },
    ]);
  });

  test('a policy field that they lack works in static mode alone, whatever the version says', () => {
    const spec = { networking: { metricsIngress: { from: 'None' } } };

    expect(errors(rendering(spec))).toEqual([]);
    expect(errors(rendering(spec, { policy: 'operator' }))).toMatchObject([
      { message: expect.stringContaining('static') },
    ]);
  });

  const open = { 'x-kubernetes-preserve-unknown-fields': true };
  const allowlist = (value: unknown) => ({ security: { networkPolicy: { allowedIngressNamespaces: value } } });
  const asAllowlist = (schema: object) => (fields) =>
    (fields.security.properties.networkPolicy.properties.allowedIngressNamespaces = schema);

  test.each<[string, (fields: any) => void, object, RegExp]>([
    ['another type', asAllowlist({ type: 'string' }), allowlist('portal'), /another type/],
    [
      'items of another type',
      asAllowlist({ type: 'array', items: { type: 'integer' } }),
      allowlist([1]),
      /another type/,
    ],
    ['no type', asAllowlist(open), allowlist('portal'), /must be a list/],
    ['no items', asAllowlist({ type: 'array' }), allowlist([{}]), /must be text/],
    [
      'a parent that takes any key',
      (fields) => (fields.security.properties.networkPolicy = { type: 'object', properties: {}, ...open }),
      allowlist('portal'),
      /must be a list/,
    ],
    [
      'no required key',
      (fields) => delete fields.networking.properties.service.properties.ports.items.required,
      { networking: { service: { ports: [{ name: 'web' }] } } },
      /port is missing/,
    ],
  ])('a known field to which they give %s takes only what can be rendered', (_what, change, spec, message) => {
    expect(errors(rendering(spec, {}, vendored(change)))).toMatchObject([{ message: expect.stringMatching(message) }]);
  });

  test.each<[string, Record<string, unknown>]>([
    ['no CRD for instances', { 'vendor/a.json': Object.values(files)[1] }],
    ['another kind', { ...files, 'vendor/a.json': { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'a' } } }],
    ['a broken schema', vendored((fields) => (fields.image.properties = ['tag']))],
    ['a schema with a blank field', vendored((fields) => (fields.image = null))],
  ])('files with %s are an error', (_what, crds) => {
    expect(rendering({}, {}, crds).of('operator-crds')).toContainEqual(expect.objectContaining({ severity: 'error' }));
  });
});

describe('with install: false and no files, a newer release', () => {
  const rendering = (spec: object) =>
    renderEnv({ operator: { version: '0.41.0', install: false }, instances: [support(spec)] });

  test('passes an unknown field through, with a warning', () => {
    const result = rendering({ gateway: { timeout: 3 } });

    expect(result.find('OpenClawInstance').spec.gateway).toEqual({ timeout: 3 });
    expect(result.of('unchecked-field')).toMatchObject([{ severity: 'warning' }]);
    expect(result.objects.map(({ kind }) => kind)).not.toContain('Deployment');
  });

  test('still refuses a misspelt key in a raw rule, which would open it', () => {
    expect(
      rendering({ security: { networkPolicy: { additionalEgress: [{ too: [] }] } } }).of('unknown-field'),
    ).toHaveLength(1);
  });
});

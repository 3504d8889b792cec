import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { render, synth } from 'cdk8s-openclaw';
import { matchers } from 'cdk8s-openclaw/vitest';
import { describe, expect, test } from 'vitest';
import { RULES } from '../../src/checks/rules';
import { createProgram } from '../../src/commands/cli/program';
import { inFolder, readTree, ROOT, tempFolder } from '../support/command';
import { inspecting, objectsIn } from '../support/render';
import * as manual from './manual';
import { keepingAccess } from './upgrade';

expect.extend(matchers);

const project = () => tempFolder(readTree(join(__dirname, 'db10c8f')));

describe('a program that follows the released manual', () => {
  test('writes its config as an App, with connections and a patch', () => {
    const result = render(manual.configAsApp(), { env: 'prod' });
    expect(result).toAllow('portal/portal', 'agents/support', 'gateway');
    expect(result).toAllow('agents/support', 'lab/research', 'gateway');
    expect(result).toDeny('portal:app=web', 'agents/support', 'gateway');
    expect(inspecting(result).find('OpenClawInstance', 'support').spec.image).toEqual({ tag: '2026.6.1' });
  });

  test('uses the constructs in a plain chart', () => {
    const outdir = tempFolder();
    expect(manual.plainChart(outdir)).toContainEqual(expect.stringContaining('agents/support'));
    const objects = Object.values(readTree(outdir)).flatMap(objectsIn);
    const find = (kind: string) => objects.find((object) => object.kind === kind);
    expect(find('Deployment').spec.replicas).toBe(2);
    expect(find('OpenClawInstance').metadata).toMatchObject({ name: 'support', namespace: 'agents' });
  });

  test('renders in memory', () => {
    expect(manual.renderInMemory()).toContain('kind: OpenClawInstance');
  });

  test('checks and renders the config in its working directory, without waiting', () => {
    // It is strict, and the changelog says to replace this model, which the agent does not know.
    const tree = readTree(join(__dirname, 'db10c8f'));
    const config = tree['openclaw.config.yaml']!.replace('claude-sonnet-4-5', 'claude-sonnet-4-6');
    const folder = tempFolder({ ...tree, 'openclaw.config.yaml': config });
    expect(inFolder(folder, manual.preview)).toMatchObject({ ok: true });
    expect(readTree(folder)).toHaveProperty(['preview/prod/manifests/workloads/agents/helpdesk.yaml']);
  });

  test('asks about access, without waiting', () => {
    const { allowed, policies, connections, gained } = inFolder(project(), manual.questions);
    expect({ allowed, gained }).toEqual({ allowed: true, gained: [] });
    expect(policies.map(({ metadata }) => metadata.name)).toContain('helpdesk.portal');
    expect(connections).toContainEqual(expect.objectContaining({ from: 'sales/leads', to: 'crm.example.com' }));
  });

  test('catches a CommandError when a function cannot run', async () => {
    expect(await manual.cannotRun(join(tempFolder(), 'missing'))).toContain('missing');
  });

  test('tests its dist/, which the upgrade has rendered anew', () => {
    const folder = tempFolder(keepingAccess(readTree(join(__dirname, 'db10c8f'))));
    expect(synth({ config: folder }).ok).toBe(true);
    expect(folder).toMatchDist();
  });
});

test.each([
  ['init', '--format --values --manifests --release --namespace --operator-version --env --repo-url'],
  ['synth', '--out --env --check --strict --watch --json --format'],
  ['check', '--env --out --strict --json --format'],
  ['reach', '--env --config --json'],
  ['explain', '--env --config --json'],
  ['access', '--env --config --namespace --json --format'],
  ['diff', '--env --out --config --strict --exit-zero --json --format'],
  ['doctor', '--kubeconfig --context --env --config --json --format'],
])('%s keeps its released flags', (name, flags) => {
  const { options } = createProgram().commands.find((command) => command.name() === name)!;
  expect(options.map(({ long }) => long)).toEqual(expect.arrayContaining(flags.split(' ')));
});

// Waivers, guardrails and scripts name these ids.
test('each released rule keeps its id, is a former id of another rule, or is named in the changelog', () => {
  const textOf = (path: string) => readFileSync(join(ROOT, path), 'utf8');
  const accountedFor = new Set([
    ...textOf('docs/reference/rules.md').match(/(?<=^### ).+/gm)!,
    ...RULES.flatMap(({ formerly = [] }) => formerly),
    ...textOf('CHANGELOG.md').match(/(?<=`)[\w-]+(?=`)/g)!,
  ]);
  const released = textOf('test/released/rule-ids.txt').trim().split('\n');
  expect(released.filter((id) => !accountedFor.has(id))).toEqual([]);
});

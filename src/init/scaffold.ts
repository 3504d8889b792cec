import { devDependencies, name as PACKAGE_NAME, peerDependencies } from '../../package.json';
import { series } from '../findings/wording';
import { textAt, valueAt } from '../schema/data';
import { workflow, WORKFLOW_FILE } from './workflow';

export interface NewFile {
  /** Below the project's folder. */
  readonly path: string;
  readonly text: string;
  /** What to add to a file of this name that is there already. */
  readonly advice?: (existing: string) => string[];
}

const SCRIPTS = { synth: `${PACKAGE_NAME} synth`, check: `${PACKAGE_NAME} synth --check`, test: 'vitest run' };
const TEST_RUNNER = { vitest: devDependencies.vitest };

const SNAPSHOT_TEST = `import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { synth } from '${PACKAGE_NAME}';
import { expect, onTestFinished, test } from 'vitest';

// After a change that you meant: npx vitest run --update
test('renders what was last reviewed', { timeout: 60_000 }, () => {
  const out = mkdtempSync(join(tmpdir(), 'openclaw-'));
  onTestFinished(() => rmSync(out, { recursive: true }));

  const { findings, added } = synth({ out });

  expect(findings.filter(({ severity }) => severity === 'error')).toEqual([]);
  // The CRDs are long, and change only with the operator's release.
  for (const path of added.filter((file) => !file.includes('/customresourcedefinition.'))) {
    expect(readFileSync(join(out, path), 'utf8')).toMatchSnapshot(path);
  }
  expect(added).toMatchSnapshot('files');
});
`;

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

function packageAdvice(existing: string): string[] {
  const manifest = parsed(existing);
  const isFree = (script: string): boolean => {
    const command = textAt(manifest, ['scripts', script]);
    // The second is what `npm init` writes.
    return command === undefined || command.includes('no test specified');
  };
  const settings = Object.entries(SCRIPTS)
    .filter(([script]) => isFree(script))
    .map(([script, command]) => `scripts.${script}="${command}"`);
  const hasRunner = ['dependencies', 'devDependencies'].some((key) => valueAt(manifest, [key, 'vitest']));
  return [
    ...(settings.length > 0 ? ['For the scripts, run:', `  npm pkg set ${settings.join(' ')}`] : []),
    ...(hasRunner ? [] : ['For the snapshot test, run:', `  npm install --save-dev "vitest@${TEST_RUNNER.vitest}"`]),
  ];
}

function lineFile(path: string, heading: string, lines: readonly string[]): NewFile {
  const bare = (line: string): string => line.trim().replace(/^\/|\/$/g, '');
  const advice = (existing: string): string[] => {
    const present = new Set(existing.split('\n').map(bare));
    const missing = lines.filter((line) => !present.has(bare(line)));
    return missing.length > 0 ? ['Add to it:', ...missing.map((line) => `  ${line}`)] : [];
  };
  return { path, text: `# ${heading}\n${lines.join('\n')}\n`, advice };
}

function gitignore(): NewFile {
  const file = lineFile('.gitignore', 'dist/ is committed: Argo CD reads it.', [
    '/node_modules/',
    '/dist/.cdk8s-openclaw-*/',
  ]);
  const advice = (existing: string): string[] => {
    const hiding = existing.match(/^(\*\*)?\/?dist(\/\**)?(?=\s*$)/gm) ?? [];
    const removal = hiding.length > 0 ? [`Remove ${series(hiding, 'and')} from it: Argo CD reads dist/ from Git.`] : [];
    return [...removal, ...(file.advice?.(existing) ?? [])];
  };
  return { ...file, advice };
}

/** All that a repository needs beside its config. */
export function scaffold(prefix: string): NewFile[] {
  // This package is left out: only the user knows the tarball or Git URL that it comes from.
  const manifest = { private: true, scripts: SCRIPTS, devDependencies: { ...peerDependencies, ...TEST_RUNNER } };
  return [
    { path: 'package.json', text: `${JSON.stringify(manifest, null, 2)}\n`, advice: packageAdvice },
    { path: 'test/render.test.ts', text: SNAPSHOT_TEST },
    lineFile('.gitattributes', 'Rendered files are compared byte for byte, so Git must not rewrite their line ends.', [
      '/dist/** text eol=lf',
      '*.snap text eol=lf',
    ]),
    gitignore(),
    {
      path: WORKFLOW_FILE,
      text: workflow(prefix),
      advice: (existing) =>
        existing.includes('synth --check') ? [] : [`Add a step that runs: npx --no -- ${SCRIPTS.check}`],
    },
  ];
}

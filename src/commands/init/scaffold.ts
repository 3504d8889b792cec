import { series } from '../../data/findings/wording';
import { textAt, valueAt } from '../../data/values';
import { devDependencies, name as PACKAGE_NAME, peerDependencies } from '../../../package.json';
import { workflow, WORKFLOW_FILE } from './workflow';

export interface NewFile {
  /** Below the project's folder. */
  readonly path: string;
  readonly text: string;
  /** What to add to a file of this name that is there already. */
  readonly advice?: (existing: string) => string[];
}

const SCRIPTS = { synth: `${PACKAGE_NAME} synth`, check: `${PACKAGE_NAME} synth --check`, test: 'vitest run' };
/** What the test and the workflow run. */
const TOOLS = {
  '@types/node': devDependencies['@types/node'],
  typescript: devDependencies.typescript,
  vitest: devDependencies.vitest,
};

const TSCONFIG = {
  compilerOptions: {
    target: 'es2022',
    module: 'preserve',
    types: ['node'],
    strict: true,
    skipLibCheck: true,
    noEmit: true,
  },
  include: ['openclaw.config.*', 'test'],
};

const SNAPSHOT_TEST = `import { matchers } from '${PACKAGE_NAME}/vitest';
import { expect, test } from 'vitest';

expect.extend(matchers);

// The snapshots are the files in dist/. After a change that you meant: npm run synth, or npm test -- -u
test('dist/ is what the config gives', { timeout: 120_000 }, () => {
  expect('.').toMatchDist();
});
`;

const asJson = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

/** Advice for a file that lacks some text. */
const unlessItHas =
  (text: string, advice: string) =>
  (existing: string): string[] =>
    existing.includes(text) ? [] : [advice];

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

const lists = (manifest: unknown, name: string): boolean =>
  ['dependencies', 'devDependencies'].some((key) => valueAt(manifest, [key, name]));

/** Whether the text of a package.json has this package among its dependencies. */
export const listsThisPackage = (json: string): boolean => lists(parsed(json), PACKAGE_NAME);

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
  const tools = Object.entries(TOOLS)
    .filter(([name]) => !lists(manifest, name))
    .map(([name, range]) => `"${name}@${range}"`);
  const runsOurTest = isFree('test') || textAt(manifest, ['scripts', 'test'])?.includes('vitest');
  return [
    ...(settings.length > 0 ? ['For the scripts, run:', `  npm pkg set ${settings.join(' ')}`] : []),
    ...(runsOurTest ? [] : [`Make its test script run this too: ${SCRIPTS.test}`]),
    ...(tools.length > 0 ? ['For the test and the workflow, run:', `  npm install --save-dev ${tools.join(' ')}`] : []),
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
  const manifest = { private: true, scripts: SCRIPTS, devDependencies: { ...peerDependencies, ...TOOLS } };
  return [
    { path: 'package.json', text: asJson(manifest), advice: packageAdvice },
    { path: 'tsconfig.json', text: asJson(TSCONFIG) },
    {
      path: 'test/render.test.ts',
      text: SNAPSHOT_TEST,
      advice: unlessItHas('toMatchDist', "To test that dist/ is up to date, add: expect('.').toMatchDist()"),
    },
    lineFile('.gitattributes', 'Rendered files are compared byte for byte, so Git must not rewrite their line ends.', [
      '/dist/** text eol=lf',
    ]),
    gitignore(),
    {
      path: WORKFLOW_FILE,
      text: workflow(prefix),
      advice: unlessItHas('synth --check', `Add a step that runs: npx --no -- ${SCRIPTS.check} --strict`),
    },
  ];
}

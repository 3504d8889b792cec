import { builtinModules } from 'node:module';
import { posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import js from '@eslint/js';
import { globSync } from 'tinyglobby';
import tseslint from 'typescript-eslint';

/** The folders of src/, lowest first. A folder may import only those before it. */
const LAYERS = [
  'data',
  'kube',
  'network',
  'operator',
  'config',
  'build',
  'query',
  'plan',
  'checks',
  'constructs',
  'commands',
];

/** Layers that only compute. The others reach the outside: config/ and constructs/ read files, and commands/ does the rest. */
const PURE = ['data', 'kube', 'network', 'operator', 'build', 'query', 'plan', 'checks'];

/** What a pure layer may import of Node's own modules. */
const PURE_MODULES = ['crypto', 'diagnostics_channel', 'net', 'path', 'url', 'util'];

const NO_IO = 'This layer does no I/O. Do that in config/load or commands/, and pass the result in.';

const PURE_IMPORTS = [
  { regex: `^(node:(?!(${PURE_MODULES.join('|')})$)|(${builtinModules.join('|')})$)`, message: NO_IO },
  { regex: '^node:net$', allowImportNames: ['isIP', 'isIPv4', 'isIPv6'], message: NO_IO },
  // on-demand only puts off loading a library.
  { regex: '/config/load/(?!on-demand$)', message: NO_IO },
];

/** The rules for the files of one folder, given by its path below src/. */
function rulesFor(folder) {
  const [layer, ...below] = folder.split('/');
  // One more step up leaves src/, for imports/ or package.json. The command gives the public index to a config.
  const allowed = ['\\.\\.', ...LAYERS.slice(0, LAYERS.indexOf(layer) + 1), ...(layer === 'commands' ? ['index'] : [])];
  const toSrc = '\\.\\./'.repeat(below.length + 1);
  const upward = {
    regex: `^${toSrc}(?!(${allowed.join('|')})(/|$))|^${toSrc.slice(0, -1)}$`,
    message: `src/${layer} may import only the layers before it in eslint.config.mjs.`,
  };
  const isPure = PURE.includes(layer);
  const globals = ['process', 'console', 'fetch', 'require'].map((name) => ({ name, message: NO_IO }));
  return {
    files: [`src/${folder}/*.ts`],
    rules: {
      'no-restricted-imports': ['error', { patterns: [upward, ...(isPure ? PURE_IMPORTS : [])] }],
      'no-restricted-globals': ['error', ...(isPure ? globals : [])],
    },
  };
}

const folders = globSync('*/**/*.ts', { cwd: fileURLToPath(new URL('src', import.meta.url)) }).map(posix.dirname);
const layerRules = [...new Set(folders)].map(rulesFor);

export default tseslint.config(
  { ignores: ['lib', 'dist', '.cdk8s.out'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  {
    files: ['src/**/*.ts', 'scripts/**/*.ts', 'bench/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/consistent-type-imports': ['error', { fixStyle: 'inline-type-imports' }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true, allowBoolean: true }],
    },
  },
  ...layerRules,
  {
    files: ['test/**'],
    rules: {
      '@typescript-eslint/no-explicit-any': 'off',
      'no-restricted-properties': [
        'error',
        ...['mock', 'doMock'].map((property) => ({
          object: 'vi',
          property,
          message: 'Test files share their modules, so a mock would leak. Use vi.spyOn, or watchFs.',
        })),
      ],
    },
  },
  { files: ['**/*.mjs'], languageOptions: { globals: { console: 'readonly', process: 'readonly', URL: 'readonly' } } },
);

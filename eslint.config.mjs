import js from '@eslint/js';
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

/** Folders that compute and nothing else: no files, no processes, no terminal. */
const PURE = ['data', 'kube', 'network', 'operator', 'build', 'query', 'plan', 'checks'];

const layerRules = LAYERS.slice(0, -1).map((layer, index) => {
  const above = LAYERS.slice(index + 1);
  const patterns = [
    { regex: `^(\\.\\./)+(${above.join('|')})(/|$)`, message: `src/${layer} may import only the layers below it.` },
  ];
  if (PURE.includes(layer)) {
    patterns.push({ regex: '^node:(fs|child_process|os|process|tty)', message: `src/${layer} does no I/O.` });
  }
  return { files: [`src/${layer}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
});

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
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  { files: ['**/*.mjs'], languageOptions: { globals: { console: 'readonly', process: 'readonly', URL: 'readonly' } } },
);

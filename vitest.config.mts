import { defineConfig } from 'vitest/config';

/** Suites that need more than Node and npm. Each has a folder under test/ and a script of its own. */
const SUITES = ['reference', 'cluster', 'package'];

const shared = { globalSetup: ['test/support/build-command.ts'], testTimeout: 120_000, hookTimeout: 300_000 };

export default defineConfig({
  test: {
    projects: [
      {
        test: { ...shared, name: 'unit', include: ['test/**/*.test.ts'], exclude: SUITES.map((s) => `test/${s}/**`) },
      },
      ...SUITES.map((name) => ({ test: { ...shared, name, include: [`test/${name}/**/*.test.ts`] } })),
    ],
  },
});

import type { Config } from '../../imports/config';

/**
 * Gives a TypeScript config its types. The command does not type-check the file: it runs it, with the `paths` of the
 * nearest tsconfig.json, and checks the result like any config. A value that is `undefined` counts as absent.
 * The command waits for a top-level `await`, which the library's functions cannot do.
 */
export function defineConfig(config: Config): Config {
  return config;
}

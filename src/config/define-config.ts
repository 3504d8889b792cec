import type { Config } from '../../imports/config';

/** Gives a TypeScript config its types. The config is checked when it is rendered. */
export function defineConfig(config: Config): Config {
  return config;
}

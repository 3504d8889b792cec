// The library's functions are synchronous. So a command first runs a TypeScript config to its end, and hands it to them.
import { SCRIPT_EXTENSION } from '../../config/load/files';
import { findConfig, withConfigApart } from '../../config/load/find-config';
import { awaitConfig } from '../../config/load/read-config';
import type { ManifestSetOptions } from '../manifest-set';
import type { ProjectOptions } from '../project';
import { guardAgainstScript } from './exit';

/** The options that name a config to the library. */
export async function configOptions(config: string | undefined): Promise<Pick<ProjectOptions, 'config' | 'loaded'>> {
  const file = findConfig(config);
  if (!SCRIPT_EXTENSION.test(file)) return { config };
  guardAgainstScript();
  return { config, loaded: await awaitConfig(file) };
}

/** The same for a command that takes paths, which needs a config only if it is given one, or no path. */
export async function manifestOptions(
  given: readonly string[],
  flags: Pick<ManifestSetOptions, 'env' | 'config'>,
): Promise<ManifestSetOptions> {
  const { paths, config } = withConfigApart({ paths: given, config: flags.config });
  const needsConfig = paths.length === 0 || config !== undefined;
  return { paths, env: flags.env, ...(needsConfig && (await configOptions(config))) };
}

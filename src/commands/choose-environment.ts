import { CommandError } from '../data/findings/command-error';
import { didYouMean } from '../data/findings/suggest';
import { series } from '../data/findings/wording';

/** The one environment that is meant. `holder` is what has them, for a message. */
export function chooseEnvironment(names: readonly string[], wanted: string | undefined, holder: string): string {
  const [only, ...others] = names.filter((name) => wanted === undefined || name === wanted);
  if (only !== undefined && others.length === 0) return only;
  const all = names.length === 0 ? 'none' : series(names, 'and');
  throw new CommandError(
    wanted === undefined
      ? `${holder} has the environments ${all}. Choose one with --env.`
      : `There is no environment ${wanted}.${didYouMean(wanted, names)} ${holder} has ${all}.`,
  );
}

/** All of a config's environments, or the one that is asked for. A config that has none has a finding for that. */
export function selectEnvironments<T>(environments: ReadonlyMap<string, T>, wanted: string | undefined): [string, T][] {
  if (wanted === undefined || environments.size === 0) return [...environments];
  const chosen = chooseEnvironment([...environments.keys()], wanted, 'The config');
  return [...environments].filter(([name]) => name === chosen);
}

import { resolve } from 'node:path';
import type { App } from 'cdk8s';
import type { Config } from '../../imports/config';
import { collecting, hasErrors, toFindings, type Finding } from '../data/findings/finding';
import { originIn } from '../data/findings/place';
import { OUTPUT_FOLDER } from '../kube/layout';
import { environmentsOf, renderEnvironments, selectEnvironments } from './project';

export interface RenderOptions {
  /**
   * The one environment to render.
   * @default - all
   */
  readonly env?: string;
  /**
   * Where `include` and `operator.crds` of a plain config start from. In an App, they start from the file that names them.
   * @default - the working directory
   */
  readonly directory?: string;
}

export interface RenderResult {
  /** The text of each file, by its path below the output folder. Empty if any finding is an error. */
  readonly files: Readonly<Record<string, string>>;
  readonly findings: readonly Finding[];
}

/** @internal A result has its first environment under this key, so that a matcher knows the names in `cluster`. */
export const ENVIRONMENT = Symbol.for('cdk8s-openclaw.environment');

/**
 * Checks and renders a config or an App in memory, as for a snapshot test. It writes nothing.
 * The other functions cannot wait for a config that has a top-level `await`, so import that one and pass it here.
 */
export function render(config: Config | App, { env, directory = '.' }: RenderOptions = {}): RenderResult {
  const [environments, drafts] = collecting((report) =>
    environmentsOf({ value: config, origin: originIn(undefined) }, report),
  );
  const scope = { directory: resolve(directory), excluded: [resolve(directory, OUTPUT_FOLDER)] };
  const rendered = [...renderEnvironments(selectEnvironments(environments, env), scope)];
  const findings = toFindings([...drafts, ...rendered.flatMap((each) => each.check({}))]);
  const files = rendered.flatMap(({ environment, files: own }) =>
    [...own].map(([path, text]) => [`${environment.name}/${path}`, text] as const),
  );
  const result = { files: hasErrors(findings) ? {} : Object.fromEntries(files), findings };
  // Not enumerable, so that no snapshot or comparison sees it.
  return Object.defineProperty(result, ENVIRONMENT, { value: rendered[0]?.environment });
}

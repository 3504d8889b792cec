import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ACCEPT_DATA_LOSS, asksConsent } from '../../checks/rules/data';
import { displayPath } from '../../config/load/files';
import { counted } from '../../data/findings/wording';
import * as library from '../../index';
import { CHANGES } from '../output/plan';
import { findingsAsText } from '../report/findings';
import { painter } from '../report/style';

/** The part of what Vitest gives a matcher as `this` that is used here. */
interface MatcherState {
  readonly snapshotState?: { readonly snapshotUpdateState?: string };
  readonly utils: { diff(before: string, after: string, options: object): string | undefined };
}

export type DistOptions = Pick<library.CheckOptions, 'env' | 'out'>;

const MOST_DIFFS = 20;

function diffsOf(drift: library.SynthResult, options: library.SynthOptions, { utils }: MatcherState): string[] {
  const changes = CHANGES.flatMap((change) => drift[change].map((path) => ({ change, path })));
  const fresh = mkdtempSync(join(tmpdir(), 'openclaw-'));
  try {
    library.synth({ ...options, out: fresh });
    return changes.map(({ change, path }, index) => {
      const heading = `${displayPath(join(drift.out, path))} would be ${change}.`;
      if (index >= MOST_DIFFS) return heading;
      const before = change === 'added' ? '' : readFileSync(join(drift.out, path), 'utf8');
      const after = change === 'removed' ? '' : readFileSync(join(fresh, path), 'utf8');
      const style = { expand: false, contextLines: 3, omitAnnotationLines: true, truncateThreshold: 0 };
      return `${heading}\n${utils.diff(before.replaceAll('\r\n', '\n'), after, style) ?? ''}\n`;
    });
  } finally {
    rmSync(fresh, { recursive: true });
  }
}

/** An update of snapshots is routine, so it is no consent to a loss. */
function howToAccept(config: string, { env, out }: DistOptions): string {
  const words = [displayPath(config), ...(env ? ['--env', env] : []), ...(out ? ['--out', displayPath(out)] : [])];
  const quoted = words.map((word) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`));
  return `\n-u does not accept a loss of data. To accept it, run: npx cdk8s-openclaw synth ${quoted.join(' ')} ${ACCEPT_DATA_LOSS}`;
}

/** A snapshot test whose snapshots are the files of the output folder. Under `--update` it is `synth`. */
export function toMatchDist(
  this: unknown,
  config: unknown,
  { env, out }: DistOptions = {},
): { pass: boolean; message: () => string } {
  if (typeof config !== 'string') throw new Error('Give expect() the path of a config, or of its folder.');
  const state = this as MatcherState;
  const options = { config, env, out };
  const result = library.synth({ ...options, check: state.snapshotState?.snapshotUpdateState !== 'all' });
  const folder = displayPath(result.out);
  const errors = result.findings.filter(({ rule, severity }) => severity === 'error' && rule !== 'drift');
  // Thrown, since an update would not mend these.
  if (errors.length > 0) {
    const advice = errors.some(asksConsent) ? howToAccept(config, options) : '';
    throw new Error(
      `synth stops at ${counted(errors.length, 'error')}:\n\n${findingsAsText(errors, painter(false))}${advice}`,
    );
  }
  const message = result.ok
    ? `Expected ${folder} to be out of date.`
    : [
        `${folder} is not what the config gives. If you meant this change, run synth, or the tests with -u.\n`,
        ...diffsOf(result, options, state),
      ].join('\n');
  return { pass: result.ok, message: () => message };
}

import { fileURLToPath } from 'node:url';
import type { Origin, Path, Source } from '../../data/findings/place';
import { cached } from '../../data/memoize';
import { displayPath } from './files';
import { callLocator, type ScriptCall } from './script-positions';

const FRAME = /(?:\(|at )((?:file:\/\/|\/|[A-Z]:\\)[^\n]*?):(\d+):\d+\)?$/gm;

/** A wrapper or two may stand between the construct and the line that has its props. */
const MAX_CALLS = 3;

function sourceOf(calls: readonly ScriptCall[], depth: number): Source | undefined {
  const [nearest] = calls;
  const locate = callLocator(calls);
  return (
    nearest && {
      file: displayPath(nearest.file),
      locate: (path) => locate(path.slice(depth)) ?? { line: nearest.line, column: 1 },
    }
  );
}

function usersCalls(stack = ''): ScriptCall[] {
  const calls = [...stack.matchAll(FRAME)].map(([, written = '', line]) => ({
    file: written.startsWith('file:') ? fileURLToPath(written) : written,
    line: Number(line),
  }));
  // In the bundled command, this file is the whole program.
  return calls.filter(({ file }) => !file.includes('node_modules') && file !== __filename).slice(0, MAX_CALLS);
}

/**
 * Leads from a path in the last argument of a running call to the line that has it. The stack
 * is read only for a finding. `sources` keeps one source for each line.
 */
export function callSite(
  callee: CallableFunction | NewableFunction,
  prefix: Path,
  sources: Map<string, Source | undefined>,
): Origin {
  const trace: { stack?: string } = {};
  Error.captureStackTrace(trace, callee);
  let source: Source | undefined;
  const find = (): Source | undefined => {
    const calls = usersCalls(trace.stack);
    return cached(sources, JSON.stringify([calls, prefix.length]), () => sourceOf(calls, prefix.length));
  };
  return (...path) => ({ source: (source ??= find()), path: [...prefix, ...path] });
}

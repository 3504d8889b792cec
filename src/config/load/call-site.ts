import type { Origin, Path, Source } from '../../data/findings/place';
import { cached, oncePer } from '../../data/memoize';
import { displayPath } from './files';
import { Tracer } from './script/positions';
import { framesOf, type Frame } from './script/stack';

/** A wrapper or two may stand between the construct and the line that has its props. */
const MAX_CALLS = 3;

/** All the constructs of one App share a tracer, so that each file is parsed once. */
const tracerOf = oncePer<object, Tracer>(() => new Tracer());

function usersCalls(stack: string | undefined): Frame[] {
  // In the bundled command, this file is the whole program.
  const isUsers = ({ file }: Frame): boolean => !file.includes('node_modules') && file !== __filename;
  return framesOf(stack).filter(isUsers).slice(0, MAX_CALLS);
}

/**
 * Leads from a path in the last argument of a running call to the line that has it. The stack is read only when a
 * place is asked for, and the file only when a line is. `sources` keeps one source for each call.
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
    const locate: Source['locate'] = (path) => tracerOf(sources).locateInCalls(calls, path.slice(prefix.length));
    return cached(
      sources,
      JSON.stringify([calls, prefix.length]),
      () => calls[0] && { file: displayPath(calls[0].file), locate },
    );
  };
  return (...path) => ({ source: (source ??= find()), path: [...prefix, ...path] });
}

import type { Origin, Path, Source } from '../../data/findings/place';
import { cached, oncePer } from '../../data/memoize';
import { displayPath } from './files';
import { Tracer } from './script/positions';
import { framesOf, type Frame } from './script/stack';

/** A wrapper or two may stand between the construct and the line that has its props. */
const MAX_CALLS = 3;

/** All the constructs of one App share a tracer, so that each file is parsed once. */
const tracerOf = oncePer<object, Tracer>(() => new Tracer());

/** The user's calls that may have the props. Where several have a key, the first counts, so a subclass comes last. */
function usersCalls(stack: string | undefined, subclasses: number): Frame[] {
  // In the bundled command, this file is the whole program.
  const isUsers = ({ file }: Frame): boolean => !file.includes('node_modules') && file !== __filename;
  const frames = framesOf(stack);
  const callers = frames.slice(subclasses).filter(isUsers).slice(0, MAX_CALLS);
  return [...callers, ...frames.slice(0, subclasses).filter(isUsers)];
}

/**
 * Leads from a path in the last argument of a running call to the line that has it. The stack is read only when a
 * place is asked for, and the file only when a line is. `sources` keeps one source for each call.
 * If `callee` is a class, `subclasses` counts the constructors that stand between it and the `new`.
 */
export function callSite(
  callee: CallableFunction | NewableFunction,
  prefix: Path,
  sources: Map<string, Source | undefined>,
  subclasses = 0,
): Origin {
  const trace: { stack?: string } = {};
  Error.captureStackTrace(trace, callee);
  let source: Source | undefined;
  const find = (): Source | undefined => {
    const calls = usersCalls(trace.stack, subclasses);
    const locate: Source['locate'] = (path) => tracerOf(sources).locateInCalls(calls, path.slice(prefix.length));
    const key = JSON.stringify([calls, prefix.length]);
    return cached(sources, key, () => calls[0] && { file: displayPath(calls[0].file), locate });
  };
  return (...path) => ({ source: (source ??= find()), path: [...prefix, ...path] });
}

/** Whether the code that is running was called by a config that the command or one of its functions is loading. */
export const isCalledByConfig = (): boolean => framesOf(new Error().stack).some(({ isCompiled }) => isCompiled);

// Imports nothing from vitest, so it loads from CommonJS too.

import type { ConnectionEnd, Port } from '../../../imports/config';
import { answerTo, connectionText, unevaluatedIn, verdictOn } from '../../query/answer';
import { resolveStrictly } from '../../query/question';
import { checkedEnd } from '../queries';
import { answerText } from '../report/answer';
import { toMatchDist, type DistOptions } from './dist';
import { contextOf } from './subject';

export type { DistOptions };

export type ConnectionArguments = [from: ConnectionEnd, to: ConnectionEnd, port: Port | (string & {})];

export type Matcher = (
  subject: unknown,
  ...connection: ConnectionArguments
) => { pass: boolean; message: () => string };

function matcher(wanted: 'allowed' | 'denied'): Matcher {
  return (subject, from, to, port) => {
    const context = contextOf(subject);
    const resolved = resolveStrictly(context, { from: checkedEnd(from, 'from'), to: checkedEnd(to, 'to'), port });
    // Thrown, so that a misspelt name fails under `.not` as well.
    if (resolved instanceof Error) throw resolved;
    const verdict = verdictOn(context.network, resolved);
    const unevaluated = unevaluatedIn(context.network, resolved).map(({ message }) => message);
    if (unevaluated.length > 0)
      throw new Error(`${connectionText(verdict)} cannot be decided. ${unevaluated.join(' ')}`);
    const pass = verdict.extent === (wanted === 'allowed' ? 'all' : 'none');
    const reason = (): string =>
      answerText(answerTo(context, resolved), { withRemedies: pass !== (wanted === 'allowed') });
    return { pass, message: () => `Expected the connection ${pass ? 'not ' : ''}to be ${wanted}.\n\n${reason()}` };
  };
}

/** For `expect.extend(matchers)`. */
export const matchers = { toAllow: matcher('allowed'), toDeny: matcher('denied'), toMatchDist };

// Vitest's assertions extend this interface. From CommonJS, `declare module 'vitest'` would miss a user's ES modules.
declare global {
  // eslint-disable-next-line @typescript-eslint/no-namespace
  namespace jest {
    // eslint-disable-next-line @typescript-eslint/no-empty-object-type, @typescript-eslint/no-unused-vars -- the parameters must be Vitest's own
    interface Matchers<R, T = {}> {
      /**
       * Passes if the connection is allowed on all of its ports and addresses.
       * The subject is an App, an Environment, a chart, the result of `render`, a path of manifests, or a list of
       * objects. Only an Environment and a render know the names in `cluster`. An unknown end or port, or an answer
       * that something unevaluated could overturn, fails the test with or without `.not`.
       */
      toAllow(...connection: ConnectionArguments): R;
      /** Passes if no part of the connection is allowed. `.not.toAllow` also passes for one that is partly open. */
      toDeny(...connection: ConnectionArguments): R;
      /**
       * Passes if the output folder is what the config at this path gives. Under `--update` it renders it, with
       * Vitest 4.1 or later.
       */
      toMatchDist(options?: DistOptions): R;
    }
  }
}

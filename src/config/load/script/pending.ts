import { createHook } from 'node:async_hooks';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { promiseHooks } from 'node:v8';
import { CommandError } from '../../../data/findings/command-error';
import { COMPILED } from './stack';

/** How long the command waits for what a script does not await. What it awaits has no limit. */
export const PATIENCE_SECONDS = 5;

/** Node lists these as active once anything has been printed. */
const PRINTING = /Pipe|TTY|Write|MessagePort/;

/** Printing also queues callbacks, so only those count that a script queues itself, or that start to read a file. */
const QUEUED_BY_SCRIPT = new RegExp(`(nextTick|queueMicrotask) .*\\n.*\\${COMPILED}:|new ReadStream`);

/** Whether a resource that is being made is work that `activeResources` may not list. */
const isUnlistedWork = (type: string): boolean =>
  type === 'FSREQCALLBACK' || (/TickObject|Microtask/.test(type) && QUEUED_BY_SCRIPT.test(new Error().stack ?? ''));

const activeResources = (): string[] => process.getActiveResourcesInfo().filter((type) => !PRINTING.test(type));

/** Only `inspect` shows the state of a promise at once. */
const isUnfulfilled = (promise: unknown): boolean =>
  /^Promise \{\s*<(pending|rejected)>/.test(inspect(promise, { depth: 0 }));

/** Resolves when Node has nothing left to do, and would end. */
const idle = (): Promise<boolean> => once(process, 'beforeExit').then(() => true);

const isIdleWithin = (seconds: number): Promise<boolean> =>
  Promise.race([idle(), sleep(seconds * 1000, false, { ref: false })]);

/** What a script has started and not awaited. That may still add to the config, or fail. */
export class PendingWork {
  private readonly intervals: NodeJS.Timeout[] = [];
  private isIgnoring = false;

  /** Scripts get this one, since an interval is the only work that is known to have no end. */
  readonly setInterval = (
    callback: (...args: unknown[]) => void,
    delay?: number,
    ...args: unknown[]
  ): NodeJS.Timeout => {
    const interval = setInterval(callback, delay, ...args);
    this.intervals.push(interval);
    return interval;
  };

  /** For loading a package, whose own promises cannot reach the config. */
  ignoring<T>(action: () => T): T {
    const was = this.isIgnoring;
    this.isIgnoring = true;
    try {
      return action();
    } finally {
      this.isIgnoring = was;
    }
  }

  /** For a caller that cannot wait: runs a script, and says whether it left work pending. */
  during<T>(run: () => T): [result: T, isWorkLeft: boolean] {
    const before = activeResources().length;
    const promises: Promise<unknown>[] = [];
    let callbacks = 0;
    const stopWatchingPromises = promiseHooks.onInit((promise) => this.isIgnoring || promises.push(promise));
    const hook = createHook({
      init: (_id, type) => {
        if (!this.isIgnoring && isUnlistedWork(type)) callbacks++;
      },
    }).enable();
    try {
      return [run(), callbacks > 0 || activeResources().length > before || promises.some(isUnfulfilled)];
    } finally {
      hook.disable();
      (stopWatchingPromises as () => void)();
    }
  }

  /** For the command, which has the process to itself: waits for a script and then its work, and says what is left. */
  async finish(running: unknown): Promise<'nothing' | 'intervals' | 'more'> {
    if ((await Promise.race([running, idle()])) === true)
      throw new CommandError('The config awaits a promise that never settles. Correct that.');
    if (await isIdleWithin(PATIENCE_SECONDS)) return 'nothing';
    this.intervals.forEach(clearInterval);
    return this.intervals.length > 0 && (await isIdleWithin(0.1)) ? 'intervals' : 'more';
  }
}

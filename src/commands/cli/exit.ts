import { CommanderError } from 'commander';
import { CommandError, errorMessage } from '../../data/findings/command-error';
import { textAt } from '../../data/values';
import { note } from './terminal';

/** The answer is no: an error finding, drift, a denied connection, changed access. */
export const EXIT_NO = 1;
export const EXIT_COULD_NOT_RUN = 2;

/** Says why the command could not run, with no trace, and sets its exit code. */
export function fail(error: unknown): void {
  // Commander has printed its own message, or the help that was asked for.
  if (error instanceof CommanderError && error.exitCode === 0) return;
  process.exitCode = EXIT_COULD_NOT_RUN;
  if (error instanceof CommanderError) return;
  if (error instanceof CommandError) {
    for (const line of `error: ${error.message}`.split('\n')) note(line);
  } else if (textAt(error, ['syscall']) === 'uv_cwd') {
    note('error: The working directory has been removed or replaced. Change into it again.');
  } else if (process.env.CDK8S_OPENCLAW_DEBUG) {
    console.error(error);
  } else {
    note(`error: ${errorMessage(error)}`);
    note('This is a bug in cdk8s-openclaw. Run again with CDK8S_OPENCLAW_DEBUG=1 for a trace, and please report it.');
  }
}

/** Otherwise a config that calls `process.exit(0)` would pass every check. */
function refuseEarlySuccess(code: number): void {
  if (code === 0) fail(new CommandError('The config called process.exit, so nothing was done. Remove that call.'));
}

/** The one way in which the command itself ends the process. */
export function exit(code = process.exitCode): never {
  process.off('exit', refuseEarlySuccess);
  process.exit(code);
}

/** A script shares this process. From now on, the run fails if the script ends it, or throws where nothing catches. */
export function guardAgainstScript(): void {
  process.once('exit', refuseEarlySuccess);
  const stop = (message: string): never => {
    fail(new CommandError(message));
    exit();
  };
  process.on('unhandledRejection', (reason) =>
    stop(`A promise that the config does not await failed: ${errorMessage(reason)}. Await it, and run again.`),
  );
  process.on('uncaughtException', (error) =>
    stop(`The config failed in a callback: ${errorMessage(error)}. Correct that, and run again.`),
  );
}

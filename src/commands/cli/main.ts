import { CommanderError } from 'commander';
import { onInput } from '../../config/load/inputs';
import { ScriptAwaits } from '../../config/load/script';
import { CommandError, errorCode, errorMessage } from '../../data/findings/command-error';
import { textAt } from '../../data/values';
import { EXIT_COULD_NOT_RUN } from './exit';
import { createProgram } from './program';
import { flushed, note, reserveStandardOutput, showProgressOnTerminal } from './terminal';
import { isWatching } from './watch';

function fail(error: unknown): void {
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

/** A config's timers and promises run during a wait, and what they throw would end Node with a trace. */
async function watchingConfig(wait: () => Promise<unknown>): Promise<void> {
  const failure = new Promise<never>((_resolve, reject) =>
    process.on('uncaughtException', (error, origin) => {
      const message =
        origin === 'unhandledRejection'
          ? `A promise that the config does not await failed: ${errorMessage(error)}. Await it, and run again.`
          : `The config failed in a callback: ${errorMessage(error)}. Correct that, and run again.`;
      reject(new CommandError(message));
    }),
  );
  await Promise.race([failure, wait()]);
}

/** Otherwise a config that calls `process.exit(0)` would pass every check. */
function refuseEarlySuccess(code: number): void {
  if (code === 0) fail(new CommandError('The config called process.exit, so nothing was done. Remove that call.'));
}

async function runCommand(): Promise<void> {
  try {
    await createProgram().parseAsync();
  } catch (error) {
    if (!(error instanceof ScriptAwaits)) throw error;
    await watchingConfig(error.wait);
    await runCommand();
  }
}

async function main(): Promise<void> {
  const inputs = new Set<string>();
  if (process.send) onInput((path) => inputs.add(path));
  // Node would end with 0 when nothing is left that could keep a config's promise.
  process.once('beforeExit', () =>
    fail(new CommandError('The config awaits a promise that never settles. Correct that.')),
  );
  process.once('exit', refuseEarlySuccess);
  await runCommand().catch(fail);
  process.off('exit', refuseEarlySuccess);
  if (isWatching()) return;
  // What failed while the command ran is told only now, which is too late to stop it, and not too late to fail it.
  await watchingConfig(() => new Promise(setImmediate)).catch(fail);
  // Under `--watch`, the parent process listens.
  if (process.send) await new Promise((resolve) => process.send?.([...inputs], resolve));
  await flushed();
  // A config may have left a timer or a connection open.
  process.exit();
}

// A reader that stops early, as `head` does, is not an error.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    process.off('exit', refuseEarlySuccess);
    process.exit(errorCode(error) === 'EPIPE' ? process.exitCode : EXIT_COULD_NOT_RUN);
  });
}
reserveStandardOutput();
showProgressOnTerminal();
void main();

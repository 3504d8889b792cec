import { onInput } from '../../config/load/files';
import { errorCode } from '../../data/findings/command-error';
import '../../index';
import { exit, EXIT_COULD_NOT_RUN, fail } from './exit';
import { createProgram } from './program';
import { flushed, reserveStandardOutput, showProgressOnTerminal } from './terminal';

// For scripts, which import the package by name.

async function main(): Promise<void> {
  // Under `--watch`, the parent process listens.
  const sent: Promise<unknown>[] = [];
  if (process.send) onInput((path) => sent.push(new Promise((resolve) => process.send?.(path, resolve))));
  await createProgram().parseAsync().catch(fail);
  await Promise.all([...sent, flushed()]);
  // A config that failed may have left a timer or a connection open.
  exit();
}

// A reader that stops early, as `head` does, is not an error.
for (const stream of [process.stdout, process.stderr])
  stream.on('error', (error) => exit(errorCode(error) === 'EPIPE' ? process.exitCode : EXIT_COULD_NOT_RUN));
reserveStandardOutput();
showProgressOnTerminal();
void main();

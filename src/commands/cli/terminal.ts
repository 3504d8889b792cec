import { onStep } from '../../data/findings/progress';
import { painter, printable, type Paint } from '../report/style';

const PROGRESS_DELAY_MS = 1000;
const PROGRESS_INTERVAL_MS = 100;
const CLEAR_LINE = '\r\u001b[K';

let isShowingProgress = false;

const writeResult = process.stdout.write.bind(process.stdout);

/** Standard output is for results, so whatever else is written there, as by a config, goes to standard error. */
export function reserveStandardOutput(): void {
  process.stdout.write = process.stderr.write.bind(process.stderr);
}

/** Resolves once all that was written has left the process. */
export async function flushed(): Promise<void> {
  await new Promise((resolve) => writeResult('', resolve));
  await new Promise((resolve) => process.stderr.write('', resolve));
}

const isCapable = (stream: NodeJS.WriteStream): boolean => stream.isTTY && process.env.TERM !== 'dumb';

export function paintFor(stream: NodeJS.WriteStream): Paint {
  return painter(isCapable(stream) && !process.env.NO_COLOR);
}

function clearProgress(): void {
  if (isShowingProgress) process.stderr.write(CLEAR_LINE);
  isShowingProgress = false;
}

/** A result, on standard output. */
export function print(text: string): void {
  clearProgress();
  if (text !== '') writeResult(text);
}

/** One line of anything else, on standard error. */
export function note(line: string): void {
  clearProgress();
  process.stderr.write(`${printable(line)}\n`);
}

/** Shows the current step on a terminal, once a run has taken long enough to need it. */
export function showProgressOnTerminal(): void {
  if (!isCapable(process.stderr)) return;
  let due = performance.now() + PROGRESS_DELAY_MS;
  onStep(({ name, isLong }) => {
    if (!isLong && performance.now() < due) return;
    due = performance.now() + PROGRESS_INTERVAL_MS;
    isShowingProgress = true;
    process.stderr.write(`${CLEAR_LINE}${printable(name)}...`);
  });
}

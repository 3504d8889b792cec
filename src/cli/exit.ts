import { errorCode } from '../findings/command-error';

/** The answer is no: an error finding, drift, a denied connection, changed access. */
export const EXIT_NO = 1;
export const EXIT_COULD_NOT_RUN = 2;

/** A reader that stops early, as `head` does, is not an error. */
export function endQuietlyOnClosedPipe(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error) => process.exit(errorCode(error) === 'EPIPE' ? process.exitCode : EXIT_COULD_NOT_RUN));
  }
}

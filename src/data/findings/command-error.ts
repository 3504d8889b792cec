/**
 * The command could not run: a missing file, an unknown environment, a full disk.
 * The message names the cause and the fix. A mistake inside an input is a finding instead.
 */
export class CommandError extends Error {
  override readonly name = 'CommandError';
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): unknown {
  return error instanceof Error && 'code' in error ? error.code : undefined;
}

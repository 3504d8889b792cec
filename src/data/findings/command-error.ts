import { describeFinding, isWaivableInput, toFindings, type DraftFinding, type Finding } from './finding';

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

/** The input has errors, so an answer about it would be a guess. */
export class InvalidInput extends CommandError {
  constructor(
    readonly findings: readonly Finding[],
    firstError: string,
  ) {
    super(`The input has errors, so there is no answer. The first: ${firstError}`);
  }
}

/** The findings, if none of them is an error. What a waiver may lift only warns, since the answer is still right. */
export function findingsOrStop(found: readonly DraftFinding[]): Finding[] {
  const drafts = found.map((draft): DraftFinding =>
    isWaivableInput(draft) ? { ...draft, severity: 'warning' } : draft,
  );
  const findings = toFindings(drafts);
  const error = drafts.find(({ severity }) => severity === 'error');
  if (error) throw new InvalidInput(findings, describeFinding(error));
  return findings;
}

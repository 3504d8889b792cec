import { CommandError } from './command-error';
import { describeFinding, hasErrors, type Finding, type DraftFinding } from './finding';
import { toFindings } from './to-findings';

/** The input has errors, so an answer about it would be a guess. */
export class InvalidInput extends CommandError {
  constructor(
    readonly findings: readonly Finding[],
    firstError: string,
  ) {
    super(`The input has errors, so there is no answer. The first: ${firstError}`);
  }
}

/** The findings, if none of them is an error. */
export function findingsOrStop(drafts: readonly DraftFinding[]): Finding[] {
  const findings = toFindings(drafts);
  const error = drafts.find((draft) => hasErrors([draft]));
  if (error) throw new InvalidInput(findings, describeFinding(error));
  return findings;
}

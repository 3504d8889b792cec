import { CommandError } from './command-error';
import { describeProblem, hasErrors, type Finding, type Problem } from './finding';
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
export function findingsOrStop(problems: readonly Problem[]): Finding[] {
  const findings = toFindings(problems);
  const error = problems.find((problem) => hasErrors([problem]));
  if (error) throw new InvalidInput(findings, describeProblem(error));
  return findings;
}

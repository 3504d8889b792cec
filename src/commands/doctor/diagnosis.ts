import type { DraftFinding, Severity } from '../../data/findings/finding';
import { shortSeries } from '../../data/findings/wording';
import { listAt, textAt } from '../../data/values';
import type { Examination } from './examination';

/** A diagnosis's finding: the cause, then the fix. Its severity is the diagnosis's unless it says otherwise. */
export type Symptom = Omit<DraftFinding, 'rule' | 'severity'> & { readonly severity?: Severity };

/** One question about the cluster: a pure function, with its id beside it. */
export interface Diagnosis {
  readonly id: string;
  readonly severity: Severity;
  /** What it finds, in Markdown, for the page of rules. */
  readonly description: string;
  readonly examine: (examination: Examination) => Symptom[];
}

const MAX_NAMED = 5;

export const someOf = (words: readonly string[]): string => shortSeries(words, MAX_NAMED);

/** The message of an object's condition, quoted, if that condition does not hold. */
export function complaintOf(object: object, type: string): string | undefined {
  const condition = listAt(object, ['status', 'conditions']).find((each) => textAt(each, ['type']) === type);
  const message = textAt(condition, ['message']);
  return message && textAt(condition, ['status']) !== 'True' ? JSON.stringify(message) : undefined;
}

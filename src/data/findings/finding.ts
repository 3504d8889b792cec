import { groupBy } from '../groups';
import { cached } from '../memoize';
import { compareText } from '../values';
import { formatPath, whereWritten, type Place } from './place';
import { shortSeries } from './wording';

/** An error stops the render. A warning stops it under `--strict`. An info never does. */
export type Severity = 'error' | 'warning' | 'info';

/** Something that the user should know about their input. */
export interface Finding {
  /** The id of the rule, as listed in docs/reference/rules.md. */
  readonly rule: string;
  readonly severity: Severity;
  /** The cause, then the fix. */
  readonly message: string;
  /** The place in the file, such as `environments.prod.instances[0].spec.image.tag`. */
  readonly path?: string;
  readonly file?: string;
  readonly line?: number;
  readonly column?: number;
}

/** A finding before its line is looked up and waivers are applied. */
export interface DraftFinding extends Pick<Finding, 'rule' | 'severity' | 'message'> {
  readonly place?: Place | undefined;
  /** What it is about, as `namespace/name`. It heads the message, and a waiver can name it. */
  readonly subject?: string | undefined;
  /** The instance that it concerns, where the subject is something else. A waiver can name this too. */
  readonly instance?: string | undefined;
  /** No waiver lifts it, whatever its rule. */
  readonly isFirm?: true;
}

export type Report = (draft: DraftFinding) => void;

/** A report that marks all it is given as being about one object. */
export function about(subject: string | undefined, report: Report): Report {
  return (draft) => report({ subject, ...draft });
}

/** What `action` returns, and what it reports. */
export function collecting<T>(action: (report: Report) => T): [result: T, findings: DraftFinding[]] {
  const findings: DraftFinding[] = [];
  return [action((finding) => findings.push(finding)), findings];
}

export function describeFinding({ subject, message }: DraftFinding): string {
  return subject === undefined ? message : `${subject}: ${message}`;
}

export function toFinding(draft: DraftFinding): Finding {
  const { rule, severity, place } = draft;
  const hasPath = place !== undefined && place.path.length > 0;
  return {
    rule,
    severity,
    message: describeFinding(draft),
    ...(hasPath && { path: formatPath(place.path) }),
    ...(place && whereWritten(place)),
  };
}

export function hasErrors(findings: readonly { readonly severity: Severity }[]): boolean {
  return findings.some((finding) => finding.severity === 'error');
}

const MAX_SUBJECTS_TO_NAME = 3;

/** One line of `instanceDefaults` can be wrong for a thousand instances. That is one finding. */
function joined([first, ...others]: readonly DraftFinding[]): DraftFinding[] {
  if (!first) return [];
  const subjects = [...new Set([first, ...others].flatMap(({ subject }) => subject ?? []))].sort(compareText);
  return [{ ...first, subject: subjects.length > 0 ? shortSeries(subjects, MAX_SUBJECTS_TO_NAME) : undefined }];
}

/** Findings as a user gets them: each once, with its line, in the order of their files. */
export function toFindings(drafts: readonly DraftFinding[]): Finding[] {
  const sources = new Map<unknown, number>();
  const identity = ({ rule, message, place }: DraftFinding): string =>
    [rule, cached(sources, place?.source, () => sources.size), formatPath(place?.path ?? []), message].join('\n');
  const findings = [...groupBy(drafts, identity).values()].flatMap(joined).map(toFinding);
  // Two environments that include one file find the same in it.
  const distinct = new Map(findings.map((finding) => [JSON.stringify(finding), finding]));
  return [...distinct.values()].sort(
    (a, b) => compareText(a.file ?? '', b.file ?? '') || (a.line ?? 0) - (b.line ?? 0),
  );
}

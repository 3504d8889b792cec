import { groupBy } from '../groups';
import { compareText } from '../values';
import { toFinding, type Finding, type DraftFinding } from './finding';
import { formatPath } from './place';
import { shortSeries } from './wording';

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
  const identity = ({ rule, message, place }: DraftFinding): string => {
    if (!sources.has(place?.source)) sources.set(place?.source, sources.size);
    return [rule, sources.get(place?.source), formatPath(place?.path ?? []), message].join('\n');
  };
  const findings = [...groupBy(drafts, identity).values()].flatMap(joined).map(toFinding);
  // Two environments that include one file find the same in it.
  const distinct = new Map(findings.map((finding) => [JSON.stringify(finding), finding]));
  return [...distinct.values()].sort(
    (a, b) => compareText(a.file ?? '', b.file ?? '') || (a.line ?? 0) - (b.line ?? 0),
  );
}

import { allWaivers } from '../../checks/waivers';
import type { RenderedObject, ResolvedEnvironment } from '../../config/model';
import { teamAt } from '../../config/teams';
import { append, groupBy } from '../../data/groups';
import { compareText } from '../../data/values';
import { guardrailComment, headerFor, waiverComment, type WaiverRecord } from '../../kube/comments';
import { WAIVERS_FILE } from '../../kube/layout';
import { qualifiedName } from '../../kube/object';

const subjectOf = ({ object }: RenderedObject): string => qualifiedName(object.metadata);

/** The comments for each file. A team's stay in its own namespaces' files. */
function commentsByFile(environment: ResolvedEnvironment, objects: readonly RenderedObject[]): Map<string, string[]> {
  const comments = new Map<string, string[]>();
  const [waivers, { guardrails = [] }] = [allWaivers(environment), environment];
  if (waivers.length + guardrails.length === 0) return comments;
  const own = objects.filter(({ role }) => role === 'instance' || role === 'included');
  const [bySubject, byNamespace] = [groupBy(own, subjectOf), groupBy(own, ({ object }) => object.metadata.namespace)];
  const place = (record: WaiverRecord, namespaces?: readonly string[]): void => {
    const inScope = ({ object }: RenderedObject): boolean =>
      namespaces?.includes(object.metadata.namespace ?? '') ?? true;
    const holders =
      bySubject.get(record.for ?? '')?.filter(inScope) ?? namespaces?.flatMap((name) => byNamespace.get(name) ?? []);
    if (!holders) append(comments, WAIVERS_FILE, waiverComment(record));
    for (const holder of holders ?? [])
      append(comments, holder.file, waiverComment({ ...record, for: record.for ?? subjectOf(holder) }));
  };
  for (const { value, origin } of waivers) {
    const { rule, instance, object, path, reason } = value;
    const team = environment.teams?.length ? teamAt(environment, origin()) : undefined;
    place({ rule, for: object ?? instance, path, reason }, team?.namespaces);
  }
  for (const { value } of guardrails) {
    append(comments, WAIVERS_FILE, guardrailComment(value));
    for (const { instance, reason } of value.except ?? []) place({ guardrail: value.name, for: instance, reason });
  }
  return comments;
}

/** The files, with each waiver, guardrail and exception as a comment below the header of the file that it is about. */
export function withWaivers(
  files: ReadonlyMap<string, string>,
  environment: ResolvedEnvironment,
  objects: readonly RenderedObject[],
): Map<string, string> {
  const recorded = new Map(files);
  for (const [file, comments] of commentsByFile(environment, objects)) {
    const header = headerFor(`${environment.name}/${file}`);
    const lines = [...new Set(comments)].sort(compareText).join('');
    recorded.set(file, header + lines + (files.get(file)?.slice(header.length) ?? ''));
  }
  return recorded;
}

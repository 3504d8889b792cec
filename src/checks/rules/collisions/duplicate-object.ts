import type { RenderedObject } from '../../../config/model';
import { formatPath, whereWritten } from '../../../data/findings/place';
import { groupOf, qualifiedName } from '../../../kube/object';
import type { Rule } from '../../rule';

function placeText({ origin, role }: RenderedObject): string {
  const place = origin('metadata', 'name');
  if (role === 'operator') return "among the operator's own objects";
  const { file, line } = whereWritten(place);
  if (file !== undefined && line !== undefined) return `at ${file}:${line}`;
  return place.path.length > 0 ? `at ${formatPath(place.path)}` : 'elsewhere in the chart';
}

/** Two instances of one name have policies of one name, and a reserved name has a rule of its own. */
function isReportedElsewhere(first: RenderedObject, second: RenderedObject): boolean {
  if (!first.instance || !second.instance || second.role === 'instance') return false;
  return first.instance !== second.instance || first.role !== 'supplemental';
}

export const duplicateObject: Rule = {
  id: 'duplicate-object',
  severity: 'error',
  waivable: false,
  description:
    'Two objects have the same API group, kind, namespace and name. The cluster would keep only the one applied last.',
  check({ objects }, report) {
    const seen = new Map<string, RenderedObject>();
    for (const rendered of objects) {
      const { object, origin } = rendered;
      const subject = qualifiedName(object.metadata);
      const key = `${subject} ${object.kind} ${groupOf(object)}`;
      const first = seen.get(key);
      if (!first) seen.set(key, rendered);
      else if (!isReportedElsewhere(first, rendered)) {
        report({
          subject,
          place: origin('metadata', 'name'),
          message: `This ${object.kind} is defined twice, here and ${placeText(first)}, and one would overwrite the other. Remove or rename one.`,
        });
      }
    }
  },
};

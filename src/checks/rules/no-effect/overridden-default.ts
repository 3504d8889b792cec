import { formatPath, type Path } from '../../../data/findings/place';
import { isData } from '../../../data/values';
import type { Rule } from '../../rule';

/** A list is replaced whole, so it is one value. Supplemental policies merge by name, and `waive` has a rule of its own. */
function valuePaths(value: unknown, path: Path): Path[] {
  if (!isData(value)) return path[0] === 'supplementalPolicies' || path[0] === 'waive' ? [] : [path];
  return Object.entries(value).flatMap(([key, child]) => valuePaths(child, [...path, key]));
}

export const overriddenDefault: Rule = {
  id: 'overridden-default',
  severity: 'info',
  description:
    'Every instance sets its own value for a key of `instanceDefaults`, so that key counts only for the next instance.',
  check({ environment: { instanceDefaults, instances } }, report) {
    if (!instanceDefaults || instances.length === 0) return;
    for (const path of valuePaths(instanceDefaults.value, [])) {
      const place = instanceDefaults.origin(...path);
      const written = formatPath(place.path);
      if (instances.some(({ origin }) => formatPath(origin(...path).path) === written)) continue;
      report({
        place,
        message: `instanceDefaults.${formatPath(path)} has no effect now: every instance sets its own. Remove it, or keep it for the next one.`,
      });
    }
  },
};

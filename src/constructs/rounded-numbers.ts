import { looksRounded, TOO_MANY_DIGITS } from '../config/load/parse/scalars';
import type { Report } from '../data/findings/finding';
import { inputFinding } from '../data/findings/input-rules';
import { formatPath, type PathStep } from '../data/findings/place';
import { isData, isList } from '../data/values';
import { isCrd, qualifiedName } from '../kube/object';
import type { LocatedObject } from '../kube/validate';

/** A plain config is searched for these as it loads. In an App, one may come from props, a lazy value or a patch. */
export function reportRoundedNumbers({ object, origin }: LocatedObject, report: Report): void {
  const path: PathStep[] = [];
  const visit = (value: unknown): void => {
    if (looksRounded(value)) {
      const finding = inputFinding('invalid-value', `${formatPath(path)}: ${TOO_MANY_DIGITS}`, origin(...path));
      report({ ...finding, subject: qualifiedName(object.metadata) });
    }
    if (!isList(value) && !isData(value)) return;
    for (const [key, child] of Object.entries(value)) {
      path.push(isList(value) ? Number(key) : key);
      visit(child);
      path.pop();
    }
  };
  // The bounds of an int64 in a schema are rounded too, and do no harm.
  if (!isCrd(object)) visit(object);
}

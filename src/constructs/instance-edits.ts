import { isDeepStrictEqual } from 'node:util';
import type { InstanceSpec } from '../../imports/openclaw';
import type { ResolvedInstance } from '../config/model';
import { about, type Report } from '../data/findings/finding';
import { inputFinding } from '../data/findings/input-rules';
import { formatPath } from '../data/findings/place';
import { textAt, valueAt, type Data } from '../data/values';
import type { KubeObject } from '../kube/object';
import { validate } from '../kube/schema/validate';
import { INSTANCE_KIND } from '../operator/kinds';

/** In static mode these become policies, and leave the object. */
const RENDERED_FIELDS = [
  ['security', 'networkPolicy'],
  ['networking', 'metricsIngress'],
] as const;

function textsAt(object: KubeObject, key: 'labels' | 'annotations'): Record<string, string> {
  const map = valueAt(object, ['metadata', key]) ?? {};
  return Object.fromEntries(Object.keys(map).map((name) => [name, textAt(map, [name]) ?? '']));
}

/**
 * The instance that a patched object stands for, so that its policies and the rules follow the patch.
 * What is invalid in the object is left out here, and reported when the object is collected.
 */
export function editedInstance(
  instance: ResolvedInstance,
  built: KubeObject,
  edited: KubeObject,
  report: Report,
): ResolvedInstance {
  const schema = instance.operator.release.specs[INSTANCE_KIND];
  const spec = {
    ...(validate(edited.spec, schema, { origin: instance.origin, report: () => undefined }) as Data | undefined),
  };
  for (const [parent, key] of instance.policy === 'static' ? RENDERED_FIELDS : []) {
    const path = ['spec', parent, key];
    if (!isDeepStrictEqual(valueAt(edited, path), valueAt(built, path))) {
      const message = `A patch changes ${formatPath(path)}, which policy: static renders as policies, so it would not do what it says. Set it in the props, use connections, or patch the policy.`;
      about(instance.id, report)(inputFinding('invalid-value', message, instance.origin(...path)));
    }
    spec[parent] = { ...(spec[parent] as Data | undefined), [key]: valueAt(instance.spec, [parent, key]) };
  }
  const [before, after] = [textsAt(built, 'annotations'), textsAt(edited, 'annotations')];
  const changed = Object.entries(after).filter(([key, value]) => before[key] !== value);
  return {
    ...instance,
    spec: JSON.parse(JSON.stringify(spec)) as InstanceSpec,
    labels: textsAt(edited, 'labels'),
    annotations: { ...instance.annotations, ...Object.fromEntries(changed) },
  };
}

import { narrowedKeys } from '../../../build/policies/narrowing';
import type { ResolvedInstance } from '../../../config/model';
import { formatPath, isWithin, type Path } from '../../../data/findings/place';
import { cached } from '../../../data/memoize';
import { valueAt } from '../../../data/values';
import { apiServerUsers, isPolicyEnabled } from '../../../operator/policy';
import type { Rule } from '../../rule';
import { unreadSpec } from './unread-spec';
import { describeUnused, type UnusedField } from './unused-fields';

function unusedNarrowing({ egress, spec }: ResolvedInstance): UnusedField[] {
  const reasonFor = (key: string): string | false => {
    if (!isPolicyEnabled(spec)) return 'while security.networkPolicy.enabled is false';
    if (key === 'dns') return spec.security?.networkPolicy?.allowDNS === false && 'while allowDNS is false';
    return key === 'apiServer' && apiServerUsers(spec).length === 0 && 'unless selfConfigure or tailscale is enabled';
  };
  return (egress ? narrowedKeys(egress) : []).flatMap((key) => {
    const reason = reasonFor(key);
    return reason ? [{ path: ['egress', key], reason }] : [];
  });
}

function inherits(instance: ResolvedInstance, path: Path): boolean {
  const written = instance.origin(...path).path;
  return written.at(-path.length - 1) === 'instanceDefaults';
}

export const unusedSetting: Rule = {
  id: 'unused-setting',
  severity: 'warning',
  description:
    "The operator will not read a field of an instance. Its feature may be off, as with `chromium.resources` without `chromium.enabled`. Something may override it, as `configMapRef` does `config.raw`, or the operator's own `ENVIRONMENT.md` does yours. A few, such as `observability.logging`, are never read. A value equal to its default is fine, and so is one in `instanceDefaults` that some instance uses. A tag beside its own digest is only an info.",
  misses: [
    'enabled',
    'schedule',
    'allowedActions',
    'authKeySecretRef',
    'setupKeySecretRef',
    'metricsIngress',
    'parentRefs',
    'skills',
    'initialFiles',
  ],
  check(context, report) {
    const { instances } = context.environment;
    const unused = instances.map((instance) => [...unreadSpec(instance, context), ...unusedNarrowing(instance)]);
    const usedDefaults = new Map<string, boolean>();
    const isUsedDefault = (path: Path): boolean =>
      cached(usedDefaults, formatPath(path), () =>
        instances.some(
          (each, index) =>
            !unused[index]?.some((field) => isWithin(path, field.path)) &&
            valueAt(each, path) !== undefined &&
            inherits(each, path),
        ),
      );
    instances.forEach((instance, index) => {
      for (const field of unused[index] ?? []) {
        const { path, rule, severity } = field;
        if (rule !== undefined || (inherits(instance, path) && isUsedDefault(path))) continue;
        report({ subject: instance.id, place: instance.origin(...path), message: describeUnused(field), severity });
      }
    });
  },
};

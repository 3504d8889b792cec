import type { ResolvedInstance } from '../../../config/model';
import { series } from '../../../data/findings/wording';
import { oncePer } from '../../../data/memoize';
import { DIRECTIONS } from '../../../network/model';
import { isPolicyEnabled } from '../../../operator/policy';
import type { CheckContext } from '../../context';
import { instanceRule } from '../../rule';

/** The instances whose base policy is in the render as it was built. */
const withIntactBase = oncePer(
  ({ policies }: CheckContext) =>
    new Set(
      policies.flatMap(({ role, unedited, instance }) => (role === 'base' && !unedited ? (instance?.id ?? []) : [])),
    ),
);

export const hasIntactBase = ({ id }: ResolvedInstance, context: CheckContext): boolean =>
  withIntactBase(context).has(id);

export const notIsolated = instanceRule({
  id: 'not-isolated',
  severity: 'error',
  description:
    '`networkPolicy.enabled` is false, or a construct removed or patched the base policy, and the other policies of the render do not isolate the instance in both directions. Waive it if a policy from elsewhere does.',
  check(instance, flag, context) {
    if (hasIntactBase(instance, context)) return;
    const open = DIRECTIONS.filter((direction) => !context.network.isIsolated(context.workloadOf(instance), direction));
    if (open.length === 0) return;
    if (isPolicyEnabled(instance.spec)) {
      flag(
        [],
        `The base policy was removed or patched, and no other policy here isolates the agent's ${series(open, 'or')}, so all of it is allowed. Undo that change, or waive not-isolated with the reason.`,
      );
      return;
    }
    flag(
      ['spec', 'security', 'networkPolicy', 'enabled'],
      `spec.security.networkPolicy.enabled is false, and no other policy here isolates the agent's ${series(open, 'or')}, so all of it is allowed. An export of a static instance has this value too. Remove it to get the base policy, or waive not-isolated with the reason.`,
    );
  },
});

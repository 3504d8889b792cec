import { canEnforceHosts, httpsListsHosts } from '../../../build/policies/hosts/host-lists';
import { asksForNeeded, canCarry } from '../../../build/policies/hosts/needed';
import type { ResolvedInstance } from '../../../config/model';
import { textAt } from '../../../data/values';
import { listed } from '../../../network/policy';
import { HostSet } from '../../../network/sets/host-set';
import type { Call } from '../../../operator/calls/call';
import type { Rule } from '../../rule';
import { callsMadeBy } from './calls';

/** Whether the list has an entry that no known call accounts for, which may be the one in question. */
function hasSpareEntry({ egress }: ResolvedInstance, calls: readonly Call[]): boolean {
  const known = calls.flatMap(({ hosts }) => hosts.map((host) => HostSet.of(host)));
  return (listed(egress?.https ?? []) ?? []).some((peer) => {
    const host = textAt(peer, ['host']);
    return host === undefined ? peer !== 'needed' : !known.some((each) => HostSet.of(host).covers(each));
  });
}

function messageFor({ setting, service, howToTell, otherwise }: Call, mayBeListed: boolean): string {
  const fix = mayBeListed ? 'Check that egress.https has it' : 'Add it to egress.https as {host: NAME}';
  return `For ${setting} the pod calls ${service}, and the render cannot tell at which host.${otherwise === undefined ? '' : ` Without it ${otherwise}.`} ${fix}${howToTell === undefined ? '' : `, or ${howToTell}`}.`;
}

export const neededHostUnknown: Rule = {
  id: 'needed-host-unknown',
  severity: 'warning',
  description:
    "A setting calls a host that the render cannot know, so `needed` leaves it out: your package registry or mirror, a browser's sites, a provider that only a Secret names, or a config outside the render. It is a notice once the list has an entry of yours that could be that host. A notice also says that backups are not limited.",
  misses: ['egress', 'env', 'config'],
  check(context, report) {
    for (const instance of context.environment.instances) {
      if (!canEnforceHosts(instance) || !httpsListsHosts(instance)) continue;
      const { id: subject, spec, origin } = instance;
      const calls = callsMadeBy(instance, context);
      const mayBeListed = hasSpareEntry(instance, calls);
      if (mayBeListed && !asksForNeeded(instance)) continue;
      for (const call of calls.filter((each) => each.hosts.length === 0 && canCarry(instance, each)))
        report({
          subject,
          place: call.place,
          severity: mayBeListed ? 'info' : 'warning',
          message: messageFor(call, mayBeListed),
        });
      const backup = spec.backup?.schedule ? 'backup' : spec.restoreFrom && 'restoreFrom';
      if (!backup || !asksForNeeded(instance)) continue;
      const message = `For spec.${backup} the operator runs Jobs in pods of their own, so needed gives the agent no host of the storage, and the list does not limit those Jobs.`;
      report({ subject, place: origin('spec', backup), severity: 'info', message });
    }
  },
};

import { canEnforceHosts, httpsListsHosts } from '../../../build/policies/hosts/host-lists';
import { asksForNeeded, canCarry, instanceCalls } from '../../../build/policies/hosts/needed';
import type { ResolvedInstance } from '../../../config/model';
import { oncePer } from '../../../data/memoize';
import { textAt } from '../../../data/values';
import { listed } from '../../../network/policy';
import { HostSet } from '../../../network/sets/host-set';
import type { Call } from '../../../operator/calls';
import { CLUSTER_DEFAULTS_KIND } from '../../../operator/kinds';
import type { CheckContext } from '../../context';
import { includedObject } from '../../included';
import { instanceRule } from '../../rule';

const callsIn = oncePer((context: CheckContext) => {
  const defaults = context.objects.filter(({ object }) => object.kind === CLUSTER_DEFAULTS_KIND);
  return oncePer((instance: ResolvedInstance) =>
    instanceCalls(instance, (kind, namespace, name) =>
      kind === CLUSTER_DEFAULTS_KIND
        ? defaults.find(({ object }) => object.metadata.name === name)
        : includedObject(context, kind, namespace, name),
    ),
  );
});

/** What an instance's settings call, as `needed` sees it. */
export const callsMadeBy = (instance: ResolvedInstance, context: CheckContext): readonly Call[] =>
  callsIn(context)(instance);

export const inCaseOfFailure = ({ otherwise }: Call): string => (otherwise === undefined ? '' : `, so ${otherwise}`);

/** Whether the list has an entry that no known call accounts for, and which may therefore be the unknown host. */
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

export const neededHostUnknown = instanceRule({
  id: 'needed-host-unknown',
  severity: 'warning',
  description:
    "A setting calls a host that the render cannot know, so `needed` leaves it out: your package registry or mirror, a browser's sites, a provider that only a Secret names, or a config outside the render. It is a notice once the list has an entry of yours that could be that host. A notice also says that backups are not limited.",
  misses: ['egress', 'env', 'config'],
  check(instance, flag, context) {
    if (!canEnforceHosts(instance) || !httpsListsHosts(instance)) return;
    const calls = callsMadeBy(instance, context);
    const mayBeListed = hasSpareEntry(instance, calls);
    if (mayBeListed && !asksForNeeded(instance)) return;
    for (const call of calls.filter((each) => each.hosts.length === 0 && canCarry(instance, each)))
      flag(call.place, messageFor(call, mayBeListed), mayBeListed ? 'info' : 'warning');
    const backup = instance.spec.backup?.schedule ? 'backup' : instance.spec.restoreFrom && 'restoreFrom';
    if (!backup || !asksForNeeded(instance)) return;
    const message = `For spec.${backup} the operator runs Jobs in pods of their own, so needed gives the agent no host of the storage, and the list does not limit those Jobs.`;
    flag(['spec', backup], message, 'info');
  },
});

import { backEndOf } from '../../../build/policies/hosts/back-ends';
import { canEnforceHosts, httpsListsHosts } from '../../../build/policies/hosts/host-lists';
import { asksForNeeded, canCarry } from '../../../build/policies/hosts/needed';
import type { ResolvedInstance } from '../../../config/model';
import { series } from '../../../data/findings/wording';
import { domainOf } from '../../../kube/schema/network-constraints';
import { portsOfSide } from '../../../network/ports-between';
import { HostSet } from '../../../network/sets/host-set';
import { HTTPS_PORT } from '../../../operator/calls/call';
import type { Rule } from '../../rule';
import { OPENING_KEYS, tcpPort } from '../access/openings';
import { callsMadeBy, inCaseOfFailure } from './calls';

function fixFor(instance: ResolvedInstance, missing: readonly string[], port: number): string {
  const isExact = (host: string): boolean => backEndOf(instance.cluster)?.checkHost?.(host) === undefined;
  const peers = missing.map(
    (host) => `{host: ${host.includes('*') ? `'${isExact(host) ? host : `**.${domainOf(host)}`}'` : host}}`,
  );
  const list = port === HTTPS_PORT ? 'egress.https' : `a supplemental policy for port ${port}`;
  if (!missing.every(isExact))
    return `This back end has no wildcard for exactly one label. If any depth is fine, add ${series(peers, 'and')} to ${list}.`;
  return asksForNeeded(instance)
    ? 'Another policy denies that.'
    : `Add needed to egress.https, or ${series(peers, 'and')} to ${list}.`;
}

export const neededHostMissing: Rule = {
  id: 'needed-host-missing',
  severity: 'warning',
  description:
    "`egress.https` lists hosts, and lacks one that the instance's settings imply, such as that of a provider, a channel or a download. `needed` lacks one only where the back end would read its wildcard more widely. A URL that is written in the spec is for `no-egress`.",
  misses: [...OPENING_KEYS, 'egress', 'hostEgress'],
  check(context, report) {
    for (const instance of context.environment.instances) {
      if (!canEnforceHosts(instance) || !httpsListsHosts(instance)) continue;
      const pod = context.workloadOf(instance);
      for (const call of callsMadeBy(instance, context)) {
        const { hosts, port, setting, place, isWritten } = call;
        if ((isWritten && !instance.spec.config?.configMapRef) || !canCarry(instance, call)) continue;
        const missing = hosts.filter(
          (host) => !portsOfSide(context.network, pod, HostSet.of(host), 'egress').has(tcpPort(port)),
        );
        if (missing.length === 0) continue;
        const message = `For ${setting} the pod calls ${series(missing, 'and')}, which no policy allows${inCaseOfFailure(call)}. ${fixFor(instance, missing, port)}`;
        report({ subject: instance.id, place, message });
      }
    }
  },
};

import type { Port } from '../../../imports/config';
import type { NetworkPolicyPort } from '../../../imports/k8s';
import type { ResolvedInstance } from '../../config/model';
import { didYouMean, quote, series } from '../../data/findings/wording';
import { isPortNumber } from '../../kube/names';
import { tcp } from '../../network/policy';
import { isPortRole, PORT_ROLES, ROLE_SWITCHES, rolePort } from '../../operator/pods';

/** Why a port could not be resolved, in words that follow its path. */
export interface UnusablePort {
  readonly rule: 'invalid-value' | 'unknown-port';
  readonly reason: string;
}

const SPAN = /^([1-9]\d*)(?:-([1-9]\d*))?(?:\/(TCP|UDP|SCTP))?$/i;

function parseSpan(text: string): NetworkPolicyPort | undefined {
  const [, first, last = first, protocol = 'TCP'] = SPAN.exec(text) ?? [];
  const [port, endPort] = [Number(first), Number(last)];
  if (!isPortNumber(port) || !isPortNumber(endPort) || endPort < port) return undefined;
  return { protocol: protocol.toUpperCase(), port, ...(endPort > port && { endPort }) };
}

/** One port as Kubernetes writes it. A role is looked up on `destination`, the instance that listens. */
export function resolvePort(
  port: Port,
  destination: Pick<ResolvedInstance, 'name' | 'namespace' | 'spec'> | undefined,
): NetworkPolicyPort | 'all' | UnusablePort {
  if (typeof port === 'number') return tcp(port);
  if (typeof port === 'object') return { protocol: 'TCP', ...port };
  if (port === 'all') return port;
  if (!isPortRole(port)) {
    const forms = `Write 4317, 53/UDP, 8000-8100, all, or ${series(PORT_ROLES, 'or')}. A container port's name is {port: NAME}.`;
    const reason = `is ${quote(port)}, which is not a port from 1 to 65535.${didYouMean(port, PORT_ROLES)} ${forms}`;
    return parseSpan(port) ?? { rule: 'invalid-value', reason };
  }
  if (!destination) {
    return {
      rule: 'unknown-port',
      reason: `is ${port}, a port of an instance, and the destination is not {instance: NAMESPACE/NAME}. Write the number.`,
    };
  }
  const found = rolePort(destination.spec, port);
  if (found) return tcp(found.podPort);
  const owner = `${destination.namespace}/${destination.name}`;
  return {
    rule: 'unknown-port',
    reason: `is ${port}, a port that ${owner} does not have. Set its ${ROLE_SWITCHES[port] ?? ''} to true, or remove the port.`,
  };
}

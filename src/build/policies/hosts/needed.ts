import { agentConfigIn, type FindObject } from '../../../config/agent-config';
import type { ResolvedInstance } from '../../../config/model';
import { backEndOf } from '../../../network/kinds/foreign';
import { listed, tcp, type PolicyRule } from '../../../network/policy';
import { isClusterName } from '../../../network/sets/host-set';
import { callsOf, HTTPS_PORT, type Call } from '../../../operator/calls';
import { withClusterDefaults } from '../../../operator/pod/pod';
import { tokenCalls } from '../identity';
import type { PolicyScope } from '../peers';
import { clusterDefaultsIn, instanceVariables } from '../variables';

/** Follows the setting in what a policy says of a rule's source. */
export const THROUGH_NEEDED = ', through needed';

export const asksForNeeded = ({ egress }: ResolvedInstance): boolean =>
  listed(egress.https)?.includes('needed') ?? false;

/** What an instance's settings call, with what the cluster defaults add. */
export function instanceCalls(instance: ResolvedInstance, find: FindObject): Call[] {
  const spec = withClusterDefaults(instance.spec, clusterDefaultsIn(find)?.value);
  const [variables, config] = [instanceVariables(instance, find), agentConfigIn(instance, find)];
  return [...callsOf({ spec, origin: instance.origin, variables, config }), ...tokenCalls(instance, find)].filter(
    ({ hosts }) => !hosts.some((host) => isClusterName(host, instance.cluster.domain)),
  );
}

/** Whether the back end is of any use to a call. */
export const canCarry = ({ cluster }: ResolvedInstance, { neverProxied }: Call): boolean =>
  cluster.hostEgress !== 'proxy' || neverProxied === undefined;

/** Unless the config itself asks for `needed`, it stays within the port that `egress.https` is about. */
export const neededOpens = ({ writtenEgress }: ResolvedInstance, port: number): boolean =>
  port === HTTPS_PORT || writtenEgress?.https !== undefined;

/** A rule for each setting, less the hosts that an earlier one has, and those that the back end could only say more widely. */
export function neededRules({ instance, find }: PolicyScope): PolicyRule[] {
  if (!asksForNeeded(instance)) return [];
  const { checkHost } = backEndOf(instance.cluster) ?? {};
  const given = new Set<string>();
  return instanceCalls(instance, find)
    .filter((call) => canCarry(instance, call) && neededOpens(instance, call.port))
    .map(({ hosts, port, setting, place }) => {
      const fresh = hosts.filter((host) => !given.has(`${host}:${port}`) && checkHost?.(host) === undefined);
      for (const host of fresh) given.add(`${host}:${port}`);
      return {
        peers: fresh.map((host) => ({ host })),
        ports: [tcp(port)],
        source: setting + THROUGH_NEEDED,
        origin: () => place,
      };
    });
}

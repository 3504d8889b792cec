import { CommandError } from '../findings/command-error';
import type { NetworkPolicy } from '../manifest/object';
import { AddressSet } from '../net/address-set';
import { groupBy } from '../net/maps';
import type { PodSet } from '../net/pod-set';
import type { PortRanges } from '../net/port-set';
import { accessCaveats } from '../reach/access-caveats';
import type { Caveat } from '../reach/caveat';
import { connections, type Connection } from '../reach/connections';
import { grantsOf, type Grant } from '../reach/grants';
import type { Direction, Workload } from '../reach/model';
import { addressesOf } from '../reach/ports-between';
import { describeNamedPort, describePeer } from '../reach/rule';
import type { World } from '../reach/world';
import { describeAddresses } from './addresses';
import { findWorkload, selectorOf } from './ends';
import { describePorts } from './links';
import { isInstanceWorkload, type InstanceWorkload } from './network';
import { reasonFor, type Reason } from './reasons';
import { isFault, type Scene } from './scene';

/** One peer of one rule. */
export interface Row extends Reason {
  readonly peer: string;
  /** For people. `allowed` and `namedPorts` have the same as data. */
  readonly ports: string;
  readonly allowed: PortRanges;
  readonly namedPorts?: readonly string[];
}

export interface Explanation {
  readonly name: string;
  readonly kind: string;
  /** Set if the operator makes a policy for it in the cluster: the release that is assumed. */
  readonly operatorVersion?: string;
  /** Every NetworkPolicy that will select its pods, the operator's own included. */
  readonly policies: readonly NetworkPolicy[];
  /** Where it is not isolated, it is open to everything and there are no rows. */
  readonly isolated: Readonly<Record<Direction, boolean>>;
  /** What its own policies allow. The other end's may still refuse. */
  readonly ingress: readonly Row[];
  readonly egress: readonly Row[];
  /** What both ends allow, among the workloads of the manifests and addresses. */
  readonly connections: readonly Connection[];
  readonly caveats: readonly Caveat[];
}

/** The instance whose pods a selector was written for. */
function instanceMeantBy(world: World, pods: PodSet): InstanceWorkload | undefined {
  return world
    .workloadsIn(pods)
    .filter(isInstanceWorkload)
    .find((instance) => selectorOf(instance) === String(pods));
}

/** `grants` is one grant, or all the address blocks of one rule. */
function rowOf(scene: Scene, subject: Workload, direction: Direction, grants: readonly Grant[]): Row[] {
  const [grant] = grants;
  if (!grant) return [];
  const { peer, ports } = grant;
  const instance = peer.kind === 'pods' ? instanceMeantBy(scene.world, peer.pods) : undefined;
  const addresses = grants.reduce((all, each) => all.union(addressesOf(each.peer)), AddressSet.NONE);
  const selector = instance ? scene.world.nameOf(instance) : describePeer(peer);
  const namedPorts = grant.namedPorts.map(describeNamedPort);
  return [
    {
      peer: peer.kind === 'addresses' ? describeAddresses(addresses) : selector,
      ports: describePorts(ports, direction === 'ingress' ? subject : instance, namedPorts),
      allowed: ports.toJSON(),
      ...(namedPorts.length > 0 && { namedPorts }),
      ...reasonFor(scene, grant, direction),
    },
  ];
}

function rowsOf(scene: Scene, subject: Workload, direction: Direction): Row[] {
  const groups = groupBy(grantsOf(scene.world, subject, direction), (grant) =>
    grant.peer.kind === 'addresses' ? `${grant.policy.metadata.name} ${grant.ruleIndex}` : grant,
  );
  return [...groups.values()].flatMap((grants) => rowOf(scene, subject, direction, grants));
}

/** Who can reach one instance or workload, and what it can reach. */
export function explain(scene: Scene, name: string): Explanation {
  const { world } = scene;
  const workload = findWorkload(world, name);
  if (isFault(workload)) throw new CommandError(workload.fault);
  return {
    name: world.nameOf(workload),
    kind: workload.kind,
    ...(isInstanceWorkload(workload) && workload.operatorPolicy && { operatorVersion: workload.operatorVersion }),
    policies: world.policiesSelecting(workload),
    isolated: { ingress: world.isIsolated(workload, 'ingress'), egress: world.isIsolated(workload, 'egress') },
    ingress: rowsOf(scene, workload, 'ingress'),
    egress: rowsOf(scene, workload, 'egress'),
    connections: connections(world, workload),
    caveats: accessCaveats(world, [workload]),
  };
}

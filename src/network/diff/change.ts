import { groupBy } from '../../data/groups';
import { compareText } from '../../data/values';
import { describeNamedPort } from '../allowance';
import { compareConnections, type Connection } from '../connections';
import { oriented, type Direction } from '../model';
import { partAddresses } from '../ports-between';
import { isPodRegion, simplify, type Region } from '../region';
import { AddressSet, formatRange } from '../sets/address-set';
import { HostSet } from '../sets/host-set';
import { PortSet, PROTOCOLS } from '../sets/port-set';

/** A connection in a diff. An end that is in no manifest is written as its selector: `portal:app=web`, `portal`, `*`. */
export interface ConnectionChange extends Connection {
  /** Ports, such as `http` or `dns/UDP`, whose numbers only a destination that is in no manifest knows. */
  readonly namedPorts?: readonly string[];
}

/** Access that a subject has with a peer, which is already written as text. */
export interface Opening extends Omit<Region, 'peer'> {
  readonly peer: string;
}

export interface Gain {
  readonly subject: string;
  readonly direction: Direction;
  readonly opening: Opening;
}

export function openingsOf(regions: readonly Region[]): Opening[] {
  const addressOpenings = [...groupBy(regions, ({ portName }) => portName)].flatMap(([portName, group]) =>
    partAddresses(group.flatMap(({ peer, ports }) => (peer instanceof AddressSet ? [{ addresses: peer, ports }] : [])))
      .filter(({ ports }) => !ports.isEmpty)
      .flatMap(({ addresses, ports }) =>
        addresses.ranges().map((range) => ({ peer: formatRange(range), ports, portName })),
      ),
  );
  const podOpenings = simplify(regions.filter(isPodRegion)).map((region) => ({ ...region, peer: String(region.peer) }));
  const hostOpenings = regions.flatMap(({ peer, ports }) =>
    peer instanceof HostSet ? { peer: String(peer), ports } : [],
  );
  return [...podOpenings, ...addressOpenings, ...hostOpenings];
}

function namesOf({ ports, portName: name }: Opening): string[] {
  if (name === undefined) return [];
  return PROTOCOLS.filter((protocol) => ports.overlaps(PortSet.every(protocol))).map((protocol) =>
    describeNamedPort({ name, protocol }),
  );
}

/** One entry for each two ends, sorted. */
export function changesOf(gains: readonly Gain[]): ConnectionChange[] {
  const byEnds = groupBy(gains, ({ subject, direction, opening }) =>
    oriented(subject, direction, opening.peer).join('\n'),
  );
  return [...byEnds]
    .map(([ends, group]): ConnectionChange => {
      const [from = '', to = ''] = ends.split('\n');
      const openings = group.map(({ opening }) => opening);
      const numbered = openings.filter(({ portName }) => portName === undefined).map(({ ports }) => ports);
      const namedPorts = [...new Set(openings.flatMap(namesOf))].sort(compareText);
      return { from, to, allowed: PortSet.unionOf(numbered).toJSON(), ...(namedPorts.length > 0 && { namedPorts }) };
    })
    .sort(compareConnections);
}

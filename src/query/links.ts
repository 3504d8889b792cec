import { groupBy } from '../data/groups';
import { cached } from '../data/memoize';
import type { ConnectionChange } from '../network/diff/change';
import type { Pod } from '../network/model';
import type { Network } from '../network/network';
import { AddressSet } from '../network/sets/address-set';
import { PortSet, type PortRanges } from '../network/sets/port-set';
import { rolePorts } from '../operator/pods';
import { describeAddresses, parseRangeText } from './addresses';
import { isInstanceWorkload } from './instances';

export interface LinkEnd {
  readonly name: string;
  /** `pods` are in no manifest, and are written as their selector. `addresses` are also those of hosts. */
  readonly kind: 'instance' | 'workload' | 'pods' | 'addresses';
  readonly namespace?: string;
}

/** A connection as people read it: the ranges that have the same access are one end, and ports have their roles. */
export interface Link {
  readonly from: LinkEnd;
  readonly to: LinkEnd;
  readonly ports: string;
  readonly allowed: PortRanges;
}

/** `18790 (gateway), 53/UDP`, then any ports that are known only by name. */
export function describePorts(ports: PortSet, destination: Pod | undefined, names: readonly string[] = []): string {
  const roles = destination && isInstanceWorkload(destination) ? rolePorts(destination.spec) : [];
  const numbers = (ports.isEmpty ? [] : String(ports).split(', ')).map((text) => {
    const role = roles.find(({ podPort }) => String(podPort) === text)?.role;
    return role === undefined ? text : `${text} (${role})`;
  });
  return [...numbers, ...names.map((name) => `the port named ${name}`)].join(', ');
}

export function linkEnd(network: Network, name: string): LinkEnd {
  const [workload] = network.find(name);
  if (workload)
    return { name, kind: isInstanceWorkload(workload) ? 'instance' : 'workload', namespace: workload.namespace };
  if (/^[\w*-]+\.[\w*.-]*$|^\*\*$/.test(name)) return { name, kind: 'addresses' };
  const namespace = /^[a-z0-9-]+/.exec(name)?.[0];
  return { name, kind: 'pods', ...(namespace !== undefined && { namespace }) };
}

export function linksOf(network: Network, connections: readonly ConnectionChange[]): Link[] {
  const ranges = new Map<string, AddressSet>();
  const rangeOf = (text: string): AddressSet =>
    cached(ranges, text, () => {
      const range = parseRangeText(text);
      return range ? AddressSet.of(range) : AddressSet.NONE;
    });
  const ends = new Map<string, LinkEnd>();
  const endOf = (names: readonly string[]): LinkEnd =>
    cached(ends, [...new Set(names)].join('\n'), () => {
      const addresses = AddressSet.unionOf(names.map(rangeOf));
      return addresses.isEmpty
        ? linkEnd(network, names[0] ?? '')
        : { name: describeAddresses(addresses), kind: 'addresses' };
    });
  const groups = groupBy(connections, ({ from, to, allowed, namedPorts }) =>
    JSON.stringify([[from, to].map((end) => (rangeOf(end).isEmpty ? end : null)), allowed, namedPorts]),
  );
  return [...groups.values()].flatMap((group) =>
    group.slice(0, 1).map(({ to, allowed, namedPorts }) => ({
      from: endOf(group.map((each) => each.from)),
      to: endOf(group.map((each) => each.to)),
      ports: describePorts(PortSet.fromJSON(allowed), network.find(to)[0], namedPorts),
      allowed,
    })),
  );
}

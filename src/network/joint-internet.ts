import { oncePer } from '../data/memoize';
import { addressesIn, isCompiledRule, portsOn, type Allowance, type CompiledRule } from './allowance';
import { AddressSet } from './sets/address-set';
import { holdsHosts, PUBLIC_ADDRESSES } from './sets/internet';
import { PortSet } from './sets/port-set';

const addressesOfAll = (rules: readonly Allowance[]): AddressSet =>
  AddressSet.unionOf(rules.map(({ peers }) => addressesIn(peers)));

/** The rules of a side that open the internet only together, each cut to the ports on which they do. */
export const jointInternet = oncePer((allowances: readonly Allowance[]): CompiledRule[] => {
  const parts = allowances
    .filter(isCompiledRule)
    .filter(({ peers }) => addressesIn(peers).overlaps(PUBLIC_ADDRESSES) && !holdsHosts(addressesIn(peers)));
  if (parts.length < 2 || !holdsHosts(addressesOfAll(parts))) return [];
  const portsOf = (rule: Allowance): PortSet => portsOn(rule, undefined);
  // Cut until each rule has all of a piece or none of it.
  const pieces = parts
    .map(portsOf)
    .reduce(
      (all, ports) =>
        all.flatMap((each) => [each.intersect(ports), each.subtract(ports)].filter((set) => !set.isEmpty)),
      [PortSet.ALL],
    );
  const open = PortSet.unionOf(
    pieces.filter((piece) => holdsHosts(addressesOfAll(parts.filter((rule) => portsOf(rule).overlaps(piece))))),
  );
  return parts.map((rule) => ({ ...rule, ports: portsOf(rule).intersect(open) })).filter(({ ports }) => !ports.isEmpty);
});

import type { NetworkPolicy } from '../manifest/object';
import { PortSet } from '../net/port-set';
import { openingsOf, type Opening } from '../reach/change';
import { DIRECTIONS, type Direction, type Pod } from '../reach/model';
import { regionsOf, subtractRegions } from '../reach/region';
import { World } from '../reach/world';

function describe({ peer, ports, portName }: Opening, direction: Direction): string {
  const where = portName ?? String(ports);
  const on = portName === undefined && ports.equals(PortSet.ALL) ? 'all ports' : `port ${where}`;
  return `${direction === 'ingress' ? 'ingress from' : 'egress to'} ${peer === '*' ? 'any pod' : peer} (${on})`;
}

/**
 * What a pod may do under some policies and not under others, in words: `ingress from portal (port 18790)`.
 * Without `pod`, the names of its ports stay names.
 */
export function addedAccess(before: readonly NetworkPolicy[], after: readonly NetworkPolicy[], pod?: Pod): string[] {
  const world = new World({});
  return DIRECTIONS.flatMap((direction) => {
    const [had = [], has = []] = [before, after].map((policies) =>
      regionsOf(world.allowancesUnder(policies, direction), direction, pod),
    );
    return openingsOf(subtractRegions(has, had)).map((opening) => describe(opening, direction));
  });
}

import { openingsOf, type Opening } from '../../network/connections';
import { DIRECTIONS, type Direction, type Pod } from '../../network/model';
import { Network } from '../../network/network';
import type { Policy } from '../../network/policy';
import { regionsOf, subtractRegions } from '../../network/region';
import { PortSet } from '../../network/sets/port-set';

function describe({ peer, ports, portName }: Opening, direction: Direction): string {
  const where = portName ?? String(ports);
  const on = portName === undefined && ports.equals(PortSet.ALL) ? 'all ports' : `port ${where}`;
  return `${direction === 'ingress' ? 'ingress from' : 'egress to'} ${peer === '*' ? 'any pod' : peer} (${on})`;
}

/**
 * What a pod may do under some policies and not under others, in words: `ingress from portal (port 18790)`.
 * Without `pod`, the names of its ports stay names.
 */
export function addedAccess(before: readonly Policy[], after: readonly Policy[], pod?: Pod): string[] {
  const network = new Network({});
  return DIRECTIONS.flatMap((direction) => {
    const [had = [], has = []] = [before, after].map((policies) =>
      regionsOf(network.allowancesUnder(policies, direction), direction, pod),
    );
    return openingsOf(subtractRegions(has, had)).map((opening) => describe(opening, direction));
  });
}

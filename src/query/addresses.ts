import { ADDRESS_BITS, parseAddress, type AddressRange } from '../kube/cidr';
import { AddressSet } from '../network/sets/address-set';
import { PUBLIC_ADDRESSES } from '../network/sets/internet';

/** The inverse of `formatRange`. Undefined for any other end of a connection. */
export function parseRangeText(text: string): AddressRange | undefined {
  const [first, last, ...extra] = text.split('-').map(parseAddress);
  return first && last && extra.length === 0
    ? { family: first.family, first: first.value, last: last.value }
    : undefined;
}

const FAMILIES = ['0.0.0.0/0', '::/0'];

const isSame = (a: AddressSet, b: AddressSet): boolean => a.subtract(b).isEmpty && b.subtract(a).isEmpty;

/** The smallest CIDR around some addresses of one family. */
function coverOf({ family, first }: AddressRange, { last }: AddressRange): AddressSet {
  let hostBits = 0n;
  while (hostBits < ADDRESS_BITS[family] && first >> hostBits !== last >> hostBits) hostBits++;
  const mask = (1n << hostBits) - 1n;
  return AddressSet.of({ family, first: first & ~mask, last: first | mask });
}

function describeFamily(addresses: AddressSet): string[] {
  const ranges = addresses.ranges();
  const [lowest, highest] = [ranges[0], ranges.at(-1)];
  if (!lowest || !highest) return [];
  const cover = coverOf(lowest, highest);
  const [inside, holes] = [addresses.cidrs(), cover.subtract(addresses).cidrs()];
  return [holes.length + 1 < inside.length ? `${cover.cidrs().join()} except ${holes.join(', ')}` : inside.join(', ')];
}

/** Exactly these addresses, in few words: `any address`, `10.0.0.0/8 except 10.1.0.0/16`. */
export function describeAddresses(addresses: AddressSet): string {
  if (isSame(addresses, AddressSet.ALL)) return 'any address';
  if (isSame(addresses, PUBLIC_ADDRESSES)) return 'any public address';
  if (isSame(addresses, AddressSet.ALL.subtract(PUBLIC_ADDRESSES))) return 'any private address';
  const others = AddressSet.ALL.subtract(addresses).cidrs();
  if (others.length < addresses.cidrs().length && !others.some((cidr) => FAMILIES.includes(cidr))) {
    return `any address except ${others.join(', ')}`;
  }
  return FAMILIES.flatMap((family) => describeFamily(addresses.intersect(AddressSet.ofCidrs([family])))).join('; ');
}

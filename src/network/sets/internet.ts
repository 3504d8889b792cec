import { oncePer } from '../../data/memoize';
import { AddressSet } from './address-set';

/** Private ranges, carrier-grade NAT, and link-local addresses, where clouds serve credentials. */
export const NOT_PUBLIC = [
  '10.0.0.0/8',
  '100.64.0.0/10',
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.168.0.0/16',
  'fc00::/7',
  'fe80::/10',
];

export const PUBLIC_ADDRESSES = AddressSet.ALL.subtract(AddressSet.ofCidrs(NOT_PUBLIC));

/** Where hosts on the internet have their addresses, in each family. */
const HOST_ADDRESSES = ['0.0.0.0/0', '2000::/3'].map((cidr) => AddressSet.ofCidrs([cidr]).intersect(PUBLIC_ADDRESSES));

/**
 * Whether a set is taken to hold an address of any host. No manifest says what a name resolves to, so it must hold
 * most of the public addresses of a family: the internet less some ranges does, and a list of ranges does not.
 */
export const holdsHosts = oncePer((addresses: AddressSet): boolean =>
  HOST_ADDRESSES.some((family) => 2n * addresses.intersect(family).size > family.size),
);

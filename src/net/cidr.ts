export type Family = 4 | 6;

export interface Address {
  readonly family: Family;
  readonly value: bigint;
}

/** An inclusive run of addresses. */
export interface AddressRange {
  readonly family: Family;
  readonly first: bigint;
  readonly last: bigint;
}

export interface Cidr extends AddressRange {
  readonly prefix: number;
  /** True for `10.1.2.3/8`, which stands for all of `10.0.0.0/8`. */
  readonly hasHostBits: boolean;
}

export const ADDRESS_BITS: Readonly<Record<Family, number>> = { 4: 32, 6: 128 };

const DECIMAL = /^(0|[1-9]\d{0,2})$/;

/** Leading zeros are refused: some programs read them as octal. */
function parseIpv4(text: string): bigint | undefined {
  const octets = text.split('.');
  if (octets.length !== 4 || !octets.every((octet) => DECIMAL.test(octet) && Number(octet) < 256)) return undefined;
  return BigInt(octets.reduce((sum, octet) => sum * 256 + Number(octet), 0));
}

function parseIpv6(text: string): bigint | undefined {
  const tailStart = text.lastIndexOf(':') + 1;
  if (text.includes('.', tailStart)) {
    const tail = parseIpv4(text.slice(tailStart));
    const head = parseIpv6(`${text.slice(0, tailStart)}0:0`);
    return tail === undefined || head === undefined ? undefined : head + tail;
  }
  const [before = [], after, ...extra] = text.split('::').map((half) => (half === '' ? [] : half.split(':')));
  const missing = 8 - before.length - (after?.length ?? 0);
  if (extra.length > 0 || (after ? missing < 1 : missing !== 0)) return undefined;
  const groups = [...before, ...Array<string>(missing).fill('0'), ...(after ?? [])];
  if (!groups.every((group) => /^[0-9a-f]{1,4}$/i.test(group))) return undefined;
  return BigInt(`0x${groups.map((group) => group.padStart(4, '0')).join('')}`);
}

export function parseAddress(text: string): Address | undefined {
  const family = text.includes(':') ? 6 : 4;
  const value = family === 6 ? parseIpv6(text) : parseIpv4(text);
  return value === undefined ? undefined : { family, value };
}

export function parseCidr(text: string): Cidr | undefined {
  const [addressText = '', prefixText = '', ...extra] = text.split('/');
  const address = parseAddress(addressText);
  if (!address || extra.length > 0 || !DECIMAL.test(prefixText)) return undefined;
  const prefix = Number(prefixText);
  const hostBits = ADDRESS_BITS[address.family] - prefix;
  if (hostBits < 0) return undefined;
  const hostMask = (1n << BigInt(hostBits)) - 1n;
  const first = address.value & ~hostMask;
  return { family: address.family, first, last: first | hostMask, prefix, hasHostBits: first !== address.value };
}

/** The usual spelling: dotted for IPv4, RFC 5952 for IPv6. */
export function formatAddress({ family, value }: Address): string {
  if (family === 4) return [24n, 16n, 8n, 0n].map((shift) => (value >> shift) & 255n).join('.');
  const full = value
    .toString(16)
    .padStart(32, '0')
    .replace(/.{4}(?!$)/g, '$&:');
  return new URL(`http://[${full}]`).hostname.slice(1, -1);
}

export function rangeContains(outer: AddressRange, inner: AddressRange): boolean {
  return outer.family === inner.family && outer.first <= inner.first && inner.last <= outer.last;
}

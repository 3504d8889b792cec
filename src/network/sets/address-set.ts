import type { IPBlock } from '../../../imports/k8s';
import { ADDRESS_BITS, formatAddress, parseCidr, type AddressRange, type Family } from '../../kube/cidr';
import { combine, DIFFERENCE, INTERSECTION, runsOf, UNION, type Edges } from './edges';

/** The families lie on one line, with a gap so that their runs never join. */
const OFFSET: Readonly<Record<Family, bigint>> = { 4: 0n, 6: 1n << 33n };

/** `10.0.0.0-10.255.255.255`. */
export function formatRange({ family, first, last }: AddressRange): string {
  return `${formatAddress({ family, value: first })}-${formatAddress({ family, value: last })}`;
}

function cidrsOf({ family, first, last }: AddressRange): string[] {
  const cidrs: string[] = [];
  for (let value = first; value <= last;) {
    let size = 1n;
    let prefix = ADDRESS_BITS[family];
    while (value % (size * 2n) === 0n && value + size * 2n - 1n <= last) {
      size *= 2n;
      prefix--;
    }
    cidrs.push(`${formatAddress({ family, value })}/${prefix}`);
    value += size;
  }
  return cidrs;
}

/** An immutable set of IPv4 and IPv6 addresses. */
export class AddressSet {
  static readonly NONE = new AddressSet([]);
  static readonly ALL = AddressSet.ofCidrs(['0.0.0.0/0', '::/0']);

  private constructor(private readonly edges: Edges<bigint>) {}

  static of({ family, first, last }: AddressRange): AddressSet {
    return new AddressSet([OFFSET[family] + first, OFFSET[family] + last + 1n]);
  }

  /** The CIDRs must have been checked already. */
  static ofCidrs(cidrs: readonly string[]): AddressSet {
    return AddressSet.unionOf(
      cidrs.map((text) => {
        const cidr = parseCidr(text);
        if (!cidr) throw new Error(`${text} is not a CIDR.`);
        return AddressSet.of(cidr);
      }),
    );
  }

  /** By halves, since adding thousands of ranges one by one would copy the set each time. */
  static unionOf(sets: readonly AddressSet[]): AddressSet {
    if (sets.length < 2) return sets[0] ?? AddressSet.NONE;
    const half = sets.length >> 1;
    return AddressSet.unionOf(sets.slice(0, half)).union(AddressSet.unionOf(sets.slice(half)));
  }

  static ofBlock({ cidr, except = [] }: IPBlock): AddressSet {
    return AddressSet.ofCidrs([cidr]).subtract(AddressSet.ofCidrs(except));
  }

  get isEmpty(): boolean {
    return this.edges.length === 0;
  }

  get size(): bigint {
    return runsOf(this.edges).reduce((sum, [start, stop]) => sum + stop - start, 0n);
  }

  union(other: AddressSet): AddressSet {
    return new AddressSet(combine(this.edges, other.edges, UNION));
  }

  intersect(other: AddressSet): AddressSet {
    return new AddressSet(combine(this.edges, other.edges, INTERSECTION));
  }

  subtract(other: AddressSet): AddressSet {
    return new AddressSet(combine(this.edges, other.edges, DIFFERENCE));
  }

  overlaps(other: AddressSet): boolean {
    return !this.intersect(other).isEmpty;
  }

  /** The fewest ranges, ascending, IPv4 first. */
  ranges(): AddressRange[] {
    return runsOf(this.edges).map(([start, stop]) => {
      const family = start < OFFSET[6] ? 4 : 6;
      return { family, first: start - OFFSET[family], last: stop - OFFSET[family] - 1n };
    });
  }

  /** The fewest CIDRs, ascending, IPv4 first. */
  cidrs(): string[] {
    return this.ranges().flatMap(cidrsOf);
  }
}

import { RangeSet } from './range-set';

export const PROTOCOLS = ['TCP', 'UDP', 'SCTP'] as const;

export type Protocol = (typeof PROTOCOLS)[number];

/** One port. A container or a Service may give it a name. */
export interface ProtocolPort {
  readonly protocol: Protocol;
  readonly port: number;
  readonly name?: string | undefined;
}

/** Inclusive ranges by protocol. */
export type PortRanges = Readonly<Record<Protocol, readonly (readonly [first: number, last: number])[]>>;

const MAX_PORT = 65535;

/** The protocols follow each other on one number line. No port is 0, so ranges of two protocols never join. */
const OFFSET: Readonly<Record<Protocol, number>> = { TCP: 0, UDP: MAX_PORT + 1, SCTP: 2 * (MAX_PORT + 1) };

/** The protocol that a manifest's field means: TCP when it is missing, undefined when it is none. */
export function protocolOf(field: unknown): Protocol | undefined {
  return PROTOCOLS.find((protocol) => protocol === (field ?? 'TCP'));
}

/** An immutable set of ports, of any protocols. */
export class PortSet extends RangeSet<number> {
  static readonly NONE = new PortSet([]);
  static readonly ALL = PortSet.unionOf(PROTOCOLS.map((protocol) => PortSet.every(protocol)));

  static of(protocol: Protocol, first: number, last = first): PortSet {
    return new PortSet([OFFSET[protocol] + first, OFFSET[protocol] + last + 1]);
  }

  static every(protocol: Protocol): PortSet {
    return PortSet.of(protocol, 1, MAX_PORT);
  }

  /** The inverse of `toJSON`. */
  static fromJSON(ranges: PortRanges): PortSet {
    return PortSet.unionOf(
      PROTOCOLS.flatMap((protocol) => ranges[protocol].map((run) => PortSet.of(protocol, ...run))),
    );
  }

  static unionOf(sets: readonly PortSet[]): PortSet {
    return sets.reduce((all, set) => all.union(set), PortSet.NONE);
  }

  has({ protocol, port }: ProtocolPort): boolean {
    return this.edges.findLastIndex((edge) => edge <= OFFSET[protocol] + port) % 2 === 0;
  }

  toJSON(): PortRanges {
    const runs = this.runs();
    const rangesFrom = (offset: number): [number, number][] =>
      runs
        .filter(([start]) => start > offset && start <= offset + MAX_PORT)
        .map(([start, stop]) => [start - offset, stop - offset - 1]);
    return { TCP: rangesFrom(OFFSET.TCP), UDP: rangesFrom(OFFSET.UDP), SCTP: rangesFrom(OFFSET.SCTP) };
  }

  /** `80, 8000-8100, 53/UDP, all/SCTP`, or `all`, or `none`. A number without a protocol is TCP, as in Kubernetes. */
  override toString(): string {
    if (this.isEmpty) return 'none';
    if (PortSet.ALL.equals(this)) return 'all';
    const ranges = this.toJSON();
    return PROTOCOLS.flatMap((protocol) =>
      ranges[protocol].map(([first, last]) => {
        if (first === 1 && last === MAX_PORT) return `all/${protocol}`;
        return `${first === last ? first : `${first}-${last}`}${protocol === 'TCP' ? '' : `/${protocol}`}`;
      }),
    ).join(', ');
  }
}

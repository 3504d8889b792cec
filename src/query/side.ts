import { inDecidingOrder } from '../network/decision';
import type { Direction, Pod } from '../network/model';
import { nameOfPolicy } from '../network/policy';
import type { PortSet } from '../network/sets/port-set';
import type { QueryContext } from './context';
import { openOnSide, rulesDeciding, uniformPieces, type Flow } from './flow';
import {
  beyondWhatWasAsked,
  onlyOverIpv6,
  withEmptyPolicyList,
  withMoreLabels,
  withoutHostEgress,
  withoutLabels,
} from './hints';
import { reasonFor, type Reason } from './reasons';
import { remedyFor, type Remedy } from './remedy';

/** How much of the asked ports and addresses is allowed. */
export type Extent = 'all' | 'some' | 'none';

/** What the policies of one pod say, in one direction. */
export interface SideAnswer {
  readonly direction: Direction;
  readonly subject: string;
  readonly extent: Extent;
  /** Empty if no policy isolates it, which allows all that no rule denies. */
  readonly isolatedBy: readonly string[];
  readonly allowedBy: readonly Reason[];
  /** The rules that deny any of it outright, if there are some. */
  readonly deniedBy?: readonly Reason[];
}

const BYPASSES: Readonly<Record<Direction, string>> = {
  egress: 'The connection goes through a proxy, so it works only for a program that uses it.',
  ingress: 'Tailscale Funnel serves the gateway to the whole internet through a tunnel, which no policy can close.',
};

export function extentOf(pieces: readonly Flow[], openOf: (piece: Flow) => PortSet): Extent {
  if (pieces.every((piece) => openOf(piece).equals(piece.ports))) return 'all';
  return pieces.every((piece) => openOf(piece).isEmpty) ? 'none' : 'some';
}

/** What one pod's policies say about some flows, and what would let the rest through. */
export function sideOf(
  context: QueryContext,
  pod: Pod,
  direction: Direction,
  flows: readonly Flow[],
): { side: SideAnswer; remedies: () => Remedy[]; notes: string[] } {
  const { network } = context;
  const extentFor = (asked: readonly Flow[]): Extent =>
    extentOf(
      asked.flatMap((flow) => uniformPieces(network, flow)),
      (piece) => openOnSide(network, piece, direction),
    );
  const decided = flows
    .flatMap((flow) => uniformPieces(network, flow))
    .map((piece) => rulesDeciding(network, pod, piece, direction));
  const reasons = (key: 'allowing' | 'denying'): Reason[] => {
    const deciding = new Set(decided.flatMap((each) => each[key].map(({ rule }) => rule)));
    const rules = inDecidingOrder(network.rulesOver(pod, direction)).filter(({ rule }) => deciding.has(rule));
    return [...new Map(rules.map((rule) => [`${nameOfPolicy(rule.policy)} ${rule.name}`, rule])).values()].map((rule) =>
      reasonFor(network, rule),
    );
  };
  const deniedBy = reasons('denying');
  const isBypassed = decided.some(({ allowing }) => allowing.some(({ policy }) => policy.tier === 'bypass'));
  const refused = flows.filter((flow) => extentFor([flow]) !== 'all');
  // No added policy lifts a deny.
  const [mendable, ...others] = deniedBy.length === 0 ? refused : [];
  return {
    side: {
      direction,
      subject: network.nameOf(pod),
      extent: extentFor(flows),
      isolatedBy: [...new Set(network.policiesSelecting(pod, direction).map(nameOfPolicy))],
      allowedBy: reasons('allowing'),
      ...(deniedBy.length > 0 && { deniedBy }),
    },
    remedies: () => (mendable ? remedyFor(context, pod, direction, [mendable, ...others]) : []),
    notes: [
      ...refused.flatMap((flow) => withMoreLabels(network, flow, direction)),
      ...(mendable ? [...withoutLabels(network, mendable), ...withoutHostEgress(context, mendable)] : []),
      ...(mendable
        ? [...beyondWhatWasAsked(network, mendable, direction), ...withEmptyPolicyList(context, pod, mendable)]
        : []),
      ...flows.flatMap((flow) => onlyOverIpv6(network, flow)),
      ...(isBypassed ? [BYPASSES[direction]] : []),
    ],
  };
}

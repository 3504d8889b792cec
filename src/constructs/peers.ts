import { Construct, type IConstruct } from 'constructs';
import type { DraftFinding } from '../data/findings/finding';
import { inputFinding } from '../data/findings/input-rules';
import { LIMITS } from '../data/findings/limits';
import type { Located, Path, Place } from '../data/findings/place';
import { isData, isList } from '../data/values';
import { environmentOf } from './tree';

interface ConstructPeer {
  readonly peer: IConstruct;
  readonly place: () => Place;
}

/** The constructs that stand in some props. */
export function peersIn({ value: root, origin }: Located<unknown>): ConstructPeer[] {
  const seen = new Set<unknown>();
  const visit = (value: unknown, path: Path): ConstructPeer[] => {
    if (Construct.isConstruct(value)) return [{ peer: value, place: () => origin(...path) }];
    if (path.length > LIMITS.depth || seen.has(value)) return [];
    seen.add(value);
    const entries = isList(value) ? [...value.entries()] : isData(value) ? Object.entries(value) : [];
    return entries.flatMap(([step, child]) => visit(child, [...path, step]));
  };
  return visit(root, []);
}

/** A peer is written as a name or a selector, so one from another Environment would open its namesake in this one. */
export function foreignPeers(owner: IConstruct, peers: readonly ConstructPeer[]): DraftFinding[] {
  return peers
    .filter(({ peer }) => ![undefined, environmentOf(owner)].includes(environmentOf(peer)))
    .map(({ peer, place }) => {
      const message = `${peer.node.path} is in another environment than ${owner.node.path}, so no policy can name it. Name its address.`;
      return inputFinding('unknown-peer', message, place());
    });
}

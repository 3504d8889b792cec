import { closest } from '../findings/suggest';
import { series } from '../findings/wording';
import { cached, oncePer } from '../net/maps';
import { describeEnd, isWorkload, podSetOf } from '../reach/ends';
import { grantsOf } from '../reach/grants';
import { DIRECTIONS, isPod, namespaceOf, type Direction, type Pod } from '../reach/model';
import type { World } from '../reach/world';
import { standOf, type Passage } from './passage';

/** Every namespace that a manifest is in or that a policy names. */
const namedNamespaces = oncePer((world: World): ReadonlySet<string> => {
  const { namespaces, workloads, policies } = world.parts;
  const known = new Set([...namespaces.map(({ name }) => name), ...workloads.map((each) => each.namespace)]);
  for (const policy of policies) {
    known.add(namespaceOf(policy));
    for (const peer of DIRECTIONS.flatMap((direction) => world.rulesOf(policy, direction)).flatMap((r) => r.peers)) {
      if (peer.kind === 'pods' && peer.pods.namespace !== undefined) known.add(peer.pods.namespace);
    }
  }
  return known;
});

/** Kept, since a fleet's `expect` entries ask about the same few namespaces. */
const guesses = oncePer<World, Map<string, string[]>>(() => new Map());

/** Any namespace can be asked about, so a misspelt one would get an answer without a word. */
export function misspeltNamespace(world: World, { namespace }: Pod): string[] {
  return world.declares(namespace) ? [] : cached(guesses(world), namespace, () => guessAt(world, namespace));
}

function guessAt(world: World, namespace: string): string[] {
  const known = namedNamespaces(world);
  if (known.has(namespace)) return [];
  const namesake = world.parts.workloads.find(({ name }) => name === namespace);
  const meant = namesake ? world.nameOf(namesake) : closest(namespace, known);
  return meant === undefined ? [] : [`No manifest names a namespace ${namespace}. Did you mean ${meant}?`];
}

/** `portal` is a pod there with no labels. If one with more labels would pass, the asker may have meant that. */
export function withMoreLabels(world: World, passage: Passage, direction: Direction): string[] {
  const [subject, other] = standOf(passage, direction);
  if (!isPod(subject) || !isPod(other) || isWorkload(other) || other.standsFor) return [];
  const peers = grantsOf(world, subject, direction).flatMap(({ peer, ports }) => {
    if (peer.kind !== 'pods' || !ports.overlaps(passage.ports) || world.contains(peer.pods, other)) return [];
    const isThere = peer.pods.namespaces.matches(world.labelsOfNamespace(other.namespace));
    return isThere && peer.pods.intersect(podSetOf(other)).length > 0 ? String(peer.pods) : [];
  });
  if (peers.length === 0) return [];
  const [name, verb] = [describeEnd(world, subject), direction === 'ingress' ? 'admit' : 'reach'];
  return [
    `${name} may ${verb} ${series([...new Set(peers)], 'and')}. This answer is for a pod with no labels but those given.`,
  ];
}

import { distance } from 'fastest-levenshtein';

const MIN_STEM_LENGTH = 4;

function gap(written: string, known: string): number {
  const [a, b] = [written, known].map((word) => word.toLowerCase().replace(/[-_]/g, '')) as [string, string];
  const edits = distance(a, b);
  if (edits <= Math.max(1, Math.floor(a.length / 4))) return edits;
  if (edits === 2 && a.split('').sort().join() === b.split('').sort().join()) return 1;
  // `replicas` for `replicaCount`: the same stem, a different ending.
  const stem = a.replace(/s$/, '');
  const sharesStem = Math.min(stem.length, b.length) >= MIN_STEM_LENGTH && (b.startsWith(stem) || a.startsWith(b));
  // `egress` for `additionalEgress`: the last word of a longer name.
  const isLastWord = a.length >= MIN_STEM_LENGTH && known.endsWith(written.charAt(0).toUpperCase() + written.slice(1));
  return sharesStem || isLastWord ? edits + 10 : Infinity;
}

/** The known word that the written one was most likely meant to be. */
export function closest(written: string, known: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestGap = Infinity;
  for (const candidate of known) {
    const candidateGap = gap(written, candidate);
    if (candidateGap < bestGap) [best, bestGap] = [candidate, candidateGap];
  }
  return best;
}

/** ` Did you mean x?`, ready to append, or nothing. */
export function didYouMean(written: string, known: Iterable<string>): string {
  const match = closest(written, known);
  return match === undefined ? '' : ` Did you mean ${match}?`;
}

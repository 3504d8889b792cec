import { groupBy } from '../../data/groups';
import { HIDDEN, printableAt } from '../../kube/secrets';

const linesOf = (text: string): string[] => (text === '' ? [] : text.split('\n'));

const shownAt = (lines: readonly string[] | undefined, index: number): string => lines?.[index] ?? HIDDEN;

/** Gives how far ahead a line next occurs. It must be asked from positions that never go back. */
function lookaheadIn(lines: readonly string[]): (line: string | undefined, from: number) => number {
  const positions = groupBy([...lines.keys()].reverse(), (index) => lines[index]);
  return (line, from) => {
    const ahead = positions.get(line) ?? [];
    while ((ahead.at(-1) ?? from) < from) ahead.pop();
    return (ahead.at(-1) ?? Infinity) - from;
  };
}

/**
 * The lines that leave a text and those that enter it, less any secret. `name` is what the text is called, which may
 * say that it is one. It takes linear time, so it is not always the shortest diff.
 */
export function textDiff(name: string, before: string, after: string): string[] {
  const [was, is] = [linesOf(before), linesOf(after)];
  const [inWas, inIs] = [lookaheadIn(was), lookaheadIn(is)];
  const [oldShown, newShown] = [before, after].map((text) => printableAt({ [name]: text }, [name])?.split('\n'));
  const lines: string[] = [];
  let [old, now, isInHunk] = [0, 0, false];
  while (old < was.length || now < is.length) {
    if (was[old] === is[now]) {
      [old, now, isInHunk] = [old + 1, now + 1, false];
      continue;
    }
    if (!isInHunk) lines.push(`@@ line ${now + 1}`);
    isInHunk = true;
    const leaves = now === is.length || (old < was.length && inIs(was[old], now) >= inWas(is[now], old));
    const [sign, shown] = leaves ? ['-', shownAt(oldShown, old++)] : ['+', shownAt(newShown, now++)];
    lines.push(`${sign} ${shown}`);
  }
  return lines;
}

import type { Caveat } from '../../network/caveats/caveat';
import type { Link } from '../../query/links';
import { printable, type Paint } from './style';

/** A longer cell pushes its own row to the right, and leaves the others as they are. */
const MAX_COLUMN_WIDTH = 60;

/** Indented columns under a dim heading. */
export function table(heading: readonly string[], rows: readonly (readonly string[])[], paint: Paint): string[] {
  const cells = [heading, ...rows].map((row) => row.map(printable));
  const widths = heading.map((_, column) =>
    cells.reduce((widest, row) => {
      const width = row[column]?.length ?? 0;
      return width > MAX_COLUMN_WIDTH ? widest : Math.max(widest, width);
    }, 0),
  );
  const lines = cells.map((row) =>
    `  ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ')}`.trimEnd(),
  );
  return lines.map((line, index) => (index === 0 ? paint('dim', line) : line));
}

export function linkTable(links: readonly Link[], paint: Paint): string[] {
  return table(
    ['FROM', 'TO', 'PORTS'],
    links.map(({ from, to, ports }) => [from.name, to.name, ports]),
    paint,
  );
}

export function caveatLines(caveats: readonly Caveat[], paint: Paint): string[] {
  return caveats.map(({ message }) => `${paint('yellow', 'Caveat:')} ${printable(message)}`);
}

import { existsSync, realpathSync } from 'node:fs';
import type { Report } from '../../data/findings/finding';
import { inputFinding } from '../../data/findings/input-rules';
import type { Place } from '../../data/findings/place';
import { series } from '../../data/findings/wording';
import { displayPath, isInside, type FileScope } from './files';

/** Where files may be read from. Only a team's scope has limits. */
export interface ConfinedScope extends FileScope {
  readonly team?: { readonly name: string; readonly folders: readonly string[]; readonly configFolder: string };
}

const real = (path: string): string => (existsSync(path) ? realpathSync.native(path) : path);

/** Whether a scope may read a path, with links followed. If not, that is a finding. */
export function mayRead(path: string, { team }: ConfinedScope, place: Place, report: Report): boolean {
  if (!team || team.folders.some((folder) => isInside(real(path), real(folder)))) return true;
  const folders = series(
    team.folders.map((folder) => `${displayPath(folder)}/`),
    'or',
  );
  const message = `${displayPath(path)} is, or links to, a path outside ${folders}, which is all that the files of the team ${team.name} may read. Move it there.`;
  report(inputFinding('invalid-value', message, place));
  return false;
}

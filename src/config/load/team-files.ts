import { dirname, resolve } from 'node:path';
import type { TeamConfig } from '../../../imports/config';
import type { Report } from '../../data/findings/finding';
import { inputFinding } from '../../data/findings/input-rules';
import { originIn, within, type Located } from '../../data/findings/place';
import { isList, textAt, valueAt } from '../../data/values';
import { displayPath, mayRead, statsAt, type ConfinedScope, type FileScope } from './files';
import { looksLikeManifest } from './manifest-reader';
import { readDocuments } from './parse/read';
import { baseOf, matchingFiles } from './patterns';

/** One of a team's files, not checked yet. */
export interface TeamFile extends Located<unknown> {
  /** As findings show it. */
  readonly file: string;
  /** For the paths in it. */
  readonly scope: ConfinedScope;
}

function folderOf(pattern: string, directory: string): string {
  const base = baseOf(pattern, directory);
  return statsAt(base)?.isFile() ? dirname(base) : base;
}

/** The agents' own configs that a team's file names. A pattern may match those too. */
function agentConfigsIn({ file, value }: Omit<TeamFile, 'scope'>): string[] {
  const instances = valueAt(value, ['instances']);
  const named = [valueAt(value, ['instanceDefaults']), ...(isList(instances) ? instances : [])].flatMap(
    (each) => textAt(each, ['files', 'config']) ?? [],
  );
  return named.map((path) => displayPath(resolve(dirname(file), path)));
}

/** A team's files, which are data and never run. `manifests` are the matched files that hold Kubernetes objects. */
export function readTeamFiles(
  name: string,
  { value: { files: patterns }, origin }: Located<TeamConfig>,
  outer: FileScope,
  report: Report,
): { files: TeamFile[]; manifests: string[] } {
  const folders = patterns.filter((each) => !each.startsWith('!')).map((each) => folderOf(each, outer.directory));
  const team = { name, folders: [...new Set(folders)], configFolder: outer.directory };
  const paths = matchingFiles(patterns, outer, within(origin, 'files'), report);
  const [files, manifests]: [Omit<TeamFile, 'scope'>[], string[]] = [[], []];
  for (const path of paths.filter((each) => mayRead(each, { ...outer, team }, origin('files'), report))) {
    const file = displayPath(path);
    const [first, second] = readDocuments(file, report) ?? [];
    if (!first) continue;
    if (looksLikeManifest(first.value)) {
      manifests.push(file);
      continue;
    }
    const message = "A team's file is one document, and this has two. Join them.";
    if (second) report(inputFinding('parse-error', message, { source: second.source, path: [] }));
    files.push({ file, value: first.value, origin: originIn(first.source) });
  }
  const agentConfigs = new Set(files.flatMap(agentConfigsIn));
  const excluded = [...outer.excluded, ...files.map(({ file }) => resolve(file))];
  const scopeOf = (file: string): ConfinedScope => ({ directory: dirname(resolve(file)), excluded, team });
  return {
    files: files.filter(({ file }) => !agentConfigs.has(file)).map((each) => ({ ...each, scope: scopeOf(each.file) })),
    manifests,
  };
}

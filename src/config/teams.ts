import { dirname, resolve } from 'node:path';
import type { EnvironmentConfig, TeamConfig } from '../../imports/config';
import { inputFinding, type Report } from '../data/findings/finding';
import { originIn, placeOfFile, within, type Located, type Origin, type Place } from '../data/findings/place';
import { distinct } from '../data/groups';
import { oncePer } from '../data/memoize';
import { listAt, textAt, valueAt } from '../data/values';
import { validate } from '../kube/schema/validate';
import { resolveDefaults, type Layer, type Resolution } from './instance';
import {
  displayPath,
  MANIFEST_EXTENSION,
  mayRead,
  real,
  statsAt,
  type ConfinedScope,
  type FileScope,
} from './load/files';
import { looksLikeManifest } from './load/manifest-reader';
import { readDocuments } from './load/parse/read';
import { baseOf, matchingFiles } from './load/patterns';
import { listedIn, resolveMembers, withoutAnchorHolders, type Lists, type Members } from './members';
import type { ResolvedEnvironment, ResolvedTeam } from './model';
import { TEAM_KEYS, teamFile } from './schema/environment';

/** One of a team's files, not checked yet. */
interface TeamFile extends Located<unknown> {
  /** As findings show it. */
  readonly file: string;
}

function folderOf(pattern: string, directory: string): string {
  const base = baseOf(pattern, directory);
  return statsAt(base)?.isFile() ? dirname(base) : base;
}

/** The agents' own configs that a team's file names. A pattern may match those too. */
function agentConfigsIn({ file, value }: TeamFile): string[] {
  return [valueAt(value, ['instanceDefaults']), ...listAt(value, ['instances'])]
    .flatMap((each) => textAt(each, ['files', 'config']) ?? [])
    .map((path) => displayPath(resolve(dirname(file), path)));
}

/** A team's files, which are data and never run. `manifests` are the matched files that hold Kubernetes objects. */
function readTeamFiles(
  team: NonNullable<ConfinedScope['team']>,
  { value: { files: patterns }, origin }: Located<TeamConfig>,
  outer: FileScope,
  report: Report,
): { files: (TeamFile & { scope: ConfinedScope })[]; manifests: string[] } {
  const paths = matchingFiles(patterns, outer, within(origin, 'files'), report);
  const [files, manifests]: [TeamFile[], string[]] = [[], []];
  for (const path of paths.filter((each) => mayRead(each, { ...outer, team }, origin('files'), report))) {
    const file = displayPath(path);
    const documents = readDocuments(file, report);
    const [first, second] = documents ?? [];
    const empty = `${file} is empty, so whatever it held leaves the render. Restore it, or delete it.`;
    if (documents && !first) report(inputFinding('empty-file', empty, placeOfFile(file)));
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

/** A file that looks like a team's, and that its patterns miss only by the extension, as `*.yaml` misses `more.yml`. */
function reportNearMisses(
  { name, reads, origin }: ResolvedTeam,
  patterns: readonly string[],
  scope: FileScope,
  report: Report,
): void {
  const loosened = patterns.map((each) => (each.includes('*') ? each.replace(MANIFEST_EXTENSION, '.*') : each));
  const ignore: Report = () => undefined;
  for (const path of matchingFiles(loosened, scope, origin, ignore).filter((each) => !reads.has(real(each)))) {
    const file = displayPath(path);
    const [first] = readDocuments(file, ignore) ?? [];
    if (!TEAM_KEYS.some((key) => valueAt(first?.value, [key]) !== undefined)) continue;
    const message = `This is not read, since teams.${name}.files matches no file with this extension. Rename it, or add a pattern.`;
    report({ ...inputFinding('no-such-file', message, placeOfFile(file)), severity: 'warning' });
  }
}

interface TeamContents {
  readonly team: ResolvedTeam;
  readonly lists: readonly Lists[];
  readonly members: readonly Members[];
}

/** What a team's files hold. Only reading is confined here: the rule `outside-team` judges what they render. */
export function resolveTeam(
  name: string,
  config: Located<TeamConfig>,
  outer: Layer,
  resolution: Resolution,
): TeamContents {
  const { report } = resolution;
  const { namespaces, files: patterns } = config.value;
  const { directory: configFolder } = outer.files;
  const folders = distinct(
    patterns.filter((each) => !each.startsWith('!')).map((each) => folderOf(each, configFolder)),
  );
  const reads = new Map<string, Place>();
  const { files: written, manifests } = readTeamFiles(
    { name, folders, configFolder, reads },
    config,
    outer.files,
    report,
  );
  const files = written.map(({ file, scope, value: document, origin }) => {
    const value = (validate(withoutAnchorHolders(document), teamFile, { origin, report, noun: "A team's file" }) ??
      {}) as EnvironmentConfig;
    const defaults = { value: value.instanceDefaults, origin: within(origin, 'instanceDefaults') };
    return { file, scope, defaults, lists: listedIn({ value, origin }, report) };
  });

  const namespace = namespaces.length === 1 ? { namespace: namespaces[0] } : {};
  const origin: Origin = () => config.origin('namespaces');
  let shared = resolveDefaults({ value: namespace, origin }, outer.defaults, outer.files, resolution);
  const defaultsOf = ({ defaults, scope }: (typeof files)[number]): Layer['defaults'] =>
    resolveDefaults(defaults, shared, scope, resolution);
  // The defaults of a file that lists no instance are those of the whole team.
  const teamWide = new Map(
    files.filter(({ lists }) => lists.instances.length === 0).map((file) => [file, (shared = defaultsOf(file))]),
  );
  const members = files.map((file) => {
    const defaults = teamWide.has(file) ? teamWide.get(file) : defaultsOf(file);
    return resolveMembers(file.lists, { defaults, files: file.scope }, resolution);
  });

  const included = members.flatMap(({ paths }) => paths.map(displayPath));
  for (const file of manifests.filter((each) => !included.includes(each))) {
    const message = `This is a manifest, and no file of the team ${name} includes it. Name it under include in one of them.`;
    report(inputFinding('invalid-value', message, placeOfFile(file)));
  }
  const hasInstances = [...members, ...files.map(({ lists }) => lists)].some(({ instances }) => instances.length > 0);
  for (const { defaults } of hasInstances ? [] : files.filter((file) => file.defaults.value)) {
    const message = `instanceDefaults has no effect, since the team ${name} has no instance. Add one, or remove it.`;
    report({ rule: 'unused-instance-defaults', severity: 'warning', message, place: defaults.origin() });
  }
  const team = {
    ...config.value,
    name,
    files: new Set([...files.map(({ file }) => file), ...included]),
    folders: folders.map(real),
    reads,
    defaults: files.map((file) => ({ ...file.defaults, isTeamWide: teamWide.has(file) })),
    origin: config.origin,
  };
  reportNearMisses(team, patterns, outer.files, report);
  return { team, lists: files.map(({ lists }) => lists), members };
}

const teamsByFile = oncePer(
  ({ teams = [] }: ResolvedEnvironment) =>
    new Map(teams.flatMap((team) => [...team.files].map((file) => [file, team]))),
);

/** The team in whose file something was written. */
export function teamAt(environment: ResolvedEnvironment, { source }: Place): ResolvedTeam | undefined {
  return source && teamsByFile(environment).get(source.file);
}

/** Whether `NAMESPACE/NAME` is in a team's namespaces. */
export function isTeams({ namespaces }: ResolvedTeam, subject: string | undefined): boolean {
  return namespaces.some((namespace) => subject?.startsWith(`${namespace}/`));
}

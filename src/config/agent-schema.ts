import { resolve } from 'node:path';
import type { DraftFinding, Report } from '../data/findings/finding';
import { inputFinding } from '../data/findings/input-rules';
import type { Place } from '../data/findings/place';
import { quote } from '../data/findings/wording';
import { cached, oncePer } from '../data/memoize';
import { isData, valueAt, type Data } from '../data/values';
import { dependOn, displayPath, mayRead, statsAt, whereSought, type ConfinedScope, type FileScope } from './load/files';
import { readDocuments } from './load/parse/read';
import type { ResolvedInstance } from './model';

const EXPORT = "Write it with the agent's own command: openclaw config schema > FILE.";

function readSchema(path: string, place: Place, scope: ConfinedScope, report: Report): Data | undefined {
  const { team } = scope;
  const directory = team?.configFolder ?? scope.directory;
  const file = resolve(directory, path.replaceAll('\\', '/'));
  // Teams share the platform's schemas, so a team's agent may have any that is beside the config.
  if (team && !mayRead(file, { ...scope, team: { ...team, folders: [directory, ...team.folders] } }, place, report))
    return undefined;
  dependOn(file);
  if (!statsAt(file)?.isFile()) {
    const message = `agentSchema ${quote(path)} is not a file. ${whereSought(directory)}. ${EXPORT}`;
    report(inputFinding('no-such-file', message, place));
    return undefined;
  }
  const documents = readDocuments(displayPath(file), report);
  const schema = documents?.[0]?.value;
  if (isData(schema) && isData(valueAt(schema, ['properties', 'gateway']))) return schema;
  if (documents)
    report(
      inputFinding('agent-schema', `${displayPath(file)} is not the schema of an agent's config. ${EXPORT}`, place),
    );
  return undefined;
}

interface SchemaFile {
  readonly schema: Data | undefined;
  readonly findings: readonly DraftFinding[];
}

/** A schema is megabytes long, and a whole fleet may name it. */
const readingsIn = oncePer<FileScope, Map<string, SchemaFile>>(() => new Map());

/** The instance, with the schema that its `agentSchema` names. */
export function withAgentSchema(instance: ResolvedInstance, files: ConfinedScope, report: Report): ResolvedInstance {
  const { agentSchema, origin } = instance;
  if (agentSchema === undefined) return instance;
  const { schema, findings } = cached(readingsIn(files), agentSchema, () => {
    const found: DraftFinding[] = [];
    const read = readSchema(agentSchema, origin('agentSchema'), files, (finding) => found.push(finding));
    return { schema: read, findings: found };
  });
  for (const finding of findings) report(finding);
  return { ...instance, configSchema: schema };
}

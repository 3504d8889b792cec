import { dirname, join, resolve } from 'node:path';
import type { InstanceFiles } from '../../imports/config';
import type { DraftFinding, Report } from '../data/findings/finding';
import { inputFinding } from '../data/findings/input-rules';
import {
  formatPath,
  isWithin,
  placeOfFile,
  whereWritten,
  within,
  type Located,
  type Origin,
  type Path,
  type Place,
  type Source,
} from '../data/findings/place';
import { quote } from '../data/findings/wording';
import { cached, oncePer } from '../data/memoize';
import { isData, valueAt, type Data } from '../data/values';
import { validate } from '../kube/schema/validate';
import { withDefaults } from './defaults';
import { dependOn, displayPath, mayRead, statsAt, whereSought, type ConfinedScope, type FileScope } from './load/files';
import { readDocuments, readJson5 } from './load/parse/read';
import { readWorkspace } from './load/workspace';
import type { ResolvedInstance } from './model';
import { instanceFiles } from './schema/instance';

/** What a file or folder holds, and where each part of that is written. */
interface Content {
  readonly value: unknown;
  readonly sourceOf: (path: Path) => Source;
}

function workspaceIn(folder: string, scope: ConfinedScope, place: Place, report: Report): Content {
  const value = readWorkspace(folder, scope, place, report);
  if (Object.keys(value).length === 0)
    report(
      inputFinding(
        'empty-file',
        `${displayPath(folder)}/ has no file of text. Add one, or remove files.workspace.`,
        place,
      ),
    );
  return {
    value,
    sourceOf: ([name = '']) => ({ file: displayPath(join(folder, String(name))), locate: () => undefined }),
  };
}

function configIn(file: string, _scope: ConfinedScope, _place: Place, report: Report): Content | undefined {
  const shown = displayPath(file);
  const document = readJson5(shown, report);
  if (document?.value === null)
    report(inputFinding('invalid-value', `${shown} holds null, and a config is a map. Write {}.`, placeOfFile(shown)));
  return document && { value: document.value, sourceOf: () => document.source };
}

const KINDS = {
  workspace: { target: ['spec', 'workspace', 'initialFiles'], noun: 'folder', read: workspaceIn },
  config: { target: ['spec', 'config', 'raw'], noun: 'file', read: configIn },
} as const;

/** One key of `files`, as the part of an instance that it stands for. */
function partFor(
  key: keyof typeof KINDS,
  written: string,
  origin: Origin,
  scope: ConfinedScope,
  report: Report,
): Located<unknown> | undefined {
  const { target, noun, read } = KINDS[key];
  const place = origin('files', key);
  const naming = whereWritten(place).file;
  const directory = naming === undefined ? scope.directory : dirname(resolve(naming));
  const path = resolve(directory, written.replaceAll('\\', '/'));
  dependOn(path);
  if (!mayRead(path, scope, place, report)) return undefined;
  const stats = statsAt(path);
  if (!(noun === 'folder' ? stats?.isDirectory() : stats?.isFile())) {
    report(
      inputFinding(
        'no-such-file',
        `files.${key} is ${quote(written)}, which is no ${noun}. ${whereSought(directory)}.`,
        place,
      ),
    );
    return undefined;
  }
  const content = read(path, scope, place, report);
  if (!content) return undefined;
  return {
    value: target.reduceRight((inner, step) => ({ [step]: inner }), content.value),
    origin: (...at) => {
      if (!isWithin(at, target)) return place;
      const source = content.sourceOf(at.slice(target.length));
      return { source: { file: source.file, locate: (whole) => source.locate(whole.slice(target.length)) }, path: at };
    },
  };
}

/** An instance or its defaults, with what `files` names read into its spec, where it is validated as if written there. */
export function withFiles({ value, origin }: Located<unknown>, scope: ConfinedScope, report: Report): Located<unknown> {
  if (!isData(value) || value.files === undefined) return { value, origin };
  const { files: written, ...own } = value;
  const files = validate(written ?? {}, instanceFiles, {
    origin: within(origin, 'files'),
    report,
    label: ['files'],
  }) as InstanceFiles | undefined;
  return (['workspace', 'config'] as const).reduce<Located<unknown>>(
    (instance, key) => {
      const part = files?.[key] === undefined ? undefined : partFor(key, files[key], origin, scope, report);
      const { target } = KINDS[key];
      const names =
        key === 'workspace'
          ? Object.keys(valueAt(part?.value, target) ?? {}).map((name) => [...target, name])
          : [target];
      for (const path of part ? names.filter((each) => valueAt(own, each) !== undefined) : []) {
        report(
          inputFinding(
            'invalid-value',
            `${formatPath(path)} also comes from files.${key}, and one would be ignored. Keep one.`,
            origin(...path),
          ),
        );
      }
      return withDefaults(part, instance);
    },
    { value: own, origin },
  );
}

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

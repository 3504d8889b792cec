import { collecting, type DraftFinding, type Report } from '../../data/findings/finding';
import { inputFinding } from '../../data/findings/input-rules';
import { originIn, wholeFile, type Located } from '../../data/findings/place';
import { textAt } from '../../data/values';
import { displayPath, SCRIPT_EXTENSION } from './files';
import { readDocuments } from './parse/read';
import { ScriptRun } from './script/run';

function readData(file: string, report: Report): Located<unknown> | undefined {
  const documents = readDocuments(file, report);
  if (!documents) return undefined;
  const [first = { value: {}, source: wholeFile(file) }, second] = documents;
  const kind = textAt(first.value, ['kind']);
  if (kind !== undefined) {
    const message = `This is a manifest of kind ${kind}, not a config. Name it under include in a config, or run: cdk8s-openclaw init`;
    report(inputFinding('parse-error', message, { source: first.source, path: ['kind'] }));
    return undefined;
  }
  if (second) {
    const message = 'A config is one document, and this is a second. Join them, or move manifests to include.';
    const path = Object.keys(second.value ?? {}).slice(0, 1);
    report(inputFinding('parse-error', message, { source: second.source, path }));
  }
  return { value: first.value, origin: originIn(first.source) };
}

/** What a config file gave, not checked yet. */
export interface LoadedConfig {
  readonly file: string;
  /** Undefined, with a finding, if the file cannot be read. */
  readonly config: Located<unknown> | undefined;
  readonly findings: readonly DraftFinding[];
}

/** Reads a config at once. A script that would have to be waited for gets a finding. */
export function readConfig(file: string): LoadedConfig {
  const [config, findings] = collecting((report) =>
    SCRIPT_EXTENSION.test(file) ? new ScriptRun(file, report).now() : readData(displayPath(file), report),
  );
  return { file, config, findings };
}

/** Runs a script to its end, which is when Node has nothing left to do. So only the command can use this. */
export async function awaitConfig(file: string): Promise<LoadedConfig> {
  const [running, findings] = collecting((report) => new ScriptRun(file, report).toTheEnd());
  return { file, config: await running, findings };
}

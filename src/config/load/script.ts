import { isBuiltin } from 'node:module';
import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import type * as Jiti from 'jiti';
import { CommandError, errorMessage } from '../../data/findings/command-error';
import { isData, textAt, valueAt } from '../../data/values';
import { displayPath } from './files';
import { dependOn } from './inputs';
import { load } from './on-demand';
import type { ParsedDocument } from './parse/document';
import { checkExpansion } from './parse/expansion';
import { parseJson } from './parse/parse-json';
import { decodeText, readBytes } from './parse/read-text';
import { roundedNumberFault } from './parse/scalars';
import { Unreadable } from './parse/unreadable';
import {
  AWAITS,
  checkImportedNames,
  CHECKS_MARK,
  IMPORTED_NAMES,
  isUnset,
  scriptChecks,
  type ImportedName,
} from './script-checks';
import { scriptLocator } from './script-positions';
import { statsAt } from './stats';

export const SCRIPT_EXTENSION = /\.[cm]?[jt]s$/i;

/** A script has not finished, and a render cannot wait. A caller that can calls `wait`, and then starts again. */
export class ScriptAwaits extends CommandError {
  constructor(
    file: string,
    readonly wait: () => Promise<void>,
  ) {
    super(
      `${displayPath(file)} has a top-level await, which only the command can wait for. Import it, and pass it to render().`,
    );
  }
}

/** What each script that was waited for returned or threw. */
const awaited = new Map<string, () => ParsedDocument>();

let isWaitedFor = false;

/**
 * For a caller that handles `ScriptAwaits`. Every script then gets a turn of the event loop before it is used, as an
 * import does under Node, so that what it started and did not await adds to the config, or fails, before any writing.
 */
export function waitForEveryScript(): void {
  isWaitedFor = true;
}

const isPackageFile = (file: string): boolean => file.split(/[\\/]/).includes('node_modules');

/** As against a package. The `paths` of tsconfig.json give an own file a name that looks like a package's. */
function isFromOwnFile({ file, from }: ImportedName): boolean {
  if (from.startsWith('.')) return true;
  if (isBuiltin(from)) return false;
  const { createJiti } = load('jiti') as typeof Jiti;
  const url = createJiti(file, { tsconfigPaths: true }).esmResolve(from, { try: true });
  return url?.startsWith('file:') === true && !isPackageFile(fileURLToPath(url));
}

/** Reads a file that a script imports, under the rules of any other input. */
function readImport(file: string): string {
  try {
    const text = decodeText(readBytes(file));
    if (/\.json$/i.test(file)) parseJson(file, text);
    return text;
  } catch (error) {
    throw error instanceof Unreadable
      ? new Unreadable(error.rule, error.message, error.position, displayPath(file))
      : error;
  }
}

/** `--watch` must see the import that could not be loaded being mended: a broken JSON file, or one that is not there yet. */
function dependOnMissing(error: unknown): void {
  const [path, importer] = [textAt(error, ['path']), textAt(error, ['requireStack', 0])];
  const wanted = /^Cannot find module '(\..*)'/.exec(errorMessage(error))?.[1];
  if (path !== undefined) dependOn(path);
  if (importer !== undefined && wanted !== undefined) dependOn(resolve(dirname(importer), dirname(wanted)));
}

/** Node's own message has no line, and may quote the file. */
function explainJsonImport(error: unknown): void {
  const file = error instanceof SyntaxError ? /^(.+?\.json): /.exec(error.message)?.[1] : undefined;
  if (file === undefined || !statsAt(file)?.isFile()) return;
  readImport(file);
  const message = 'Node imports JSON only in UTF-8, and with no comments. Save it that way.';
  throw new Unreadable('parse-error', message, undefined, displayPath(file));
}

/** A script may throw anything, and an error may keep what it has to say in its parts. */
function reasonOf(error: unknown): string {
  if (error instanceof AggregateError) return [error.message, ...error.errors.map(reasonOf)].filter(Boolean).join('; ');
  return isData(error) ? (textAt(error, ['message']) ?? inspect(error)) : errorMessage(error);
}

/** One run of a config and the files that it imports. */
class ScriptRun {
  private readonly text: string;
  private readonly ownFiles = new Set<string>();
  private readonly importedNames: ImportedName[] = [];
  private readonly loadedBefore = new Set(Object.keys(require.cache));
  private readonly folder = process.cwd();

  constructor(
    private readonly file: string,
    private readonly library: object | undefined,
  ) {
    this.text = decodeText(readBytes(file));
  }

  evaluate(async: boolean): unknown {
    const { createJiti } = load('jiti') as typeof Jiti;
    const compiler = createJiti(this.file);
    const transform = (options: Parameters<typeof compiler.transform>[0]): { code: string } => {
      const { filename = this.file } = options;
      if (isPackageFile(filename) && filename !== this.file) return { code: compiler.transform(options) };
      this.ownFiles.add(resolve(filename));
      // The compiler's cache goes by the source, and must not answer with what was compiled without these checks.
      const source = `${readImport(filename)}\n${CHECKS_MARK}`;
      const code = compiler.transform({ ...options, source, babel: { plugins: [scriptChecks(filename)] } });
      if (!async && code.includes(AWAITS)) throw new ScriptAwaits(this.file, () => waitFor(this.file, this.library));
      return { code };
    };
    const virtualModules = {
      [IMPORTED_NAMES]: { __esModule: true, default: this.importedNames, isUnset },
      ...(this.library && { 'cdk8s-openclaw': this.library }),
    };
    // The compiler has the cache, so that every import passes through `transform`.
    const loader = createJiti(this.file, {
      fsCache: false,
      moduleCache: false,
      tsconfigPaths: true,
      transform,
      virtualModules,
    });
    return loader.evalModule(this.text, { filename: this.file, async, forceTranspile: true });
  }

  /** The default export, as it is. */
  documentOf(module: unknown): ParsedDocument {
    // The paths that the user gave start from there.
    if (process.cwd() !== this.folder) process.chdir(this.folder);
    this.checkLoadedByNode();
    checkImportedNames(this.importedNames, isFromOwnFile);
    // A CommonJS config is its module. The loader would pass any other module off as its own default export.
    const isCommonJs = Object.keys(module ?? {}).length > 0 && valueAt(module, ['__esModule']) === undefined;
    const value = isCommonJs ? (module as { default: unknown }).default : valueAt(module, ['default']);
    if (value === undefined || value instanceof Promise) {
      const message =
        'The config has no default export that is a plain value. End it with: export default defineConfig({ ... })';
      throw new Unreadable('parse-error', message);
    }
    const document = { value, source: { file: displayPath(this.file), locate: scriptLocator(this.file) } };
    // This also calls each getter, while a failure is still known to be the script's.
    checkExpansion([document], undefined, roundedNumberFault);
    return document;
  }

  /** Throws what went wrong as a finding, at the first line of the user's own that its message or stack names. */
  fail(error: unknown): never {
    if (error instanceof Unreadable || error instanceof ScriptAwaits) throw error;
    this.checkLoadedByNode();
    dependOnMissing(error);
    explainJsonImport(error);
    // A name that is not exported is undefined, which may be the cause.
    if (error instanceof TypeError) checkImportedNames(this.importedNames, isFromOwnFile);
    const trace = `${errorMessage(error)}\n${error instanceof Error ? (error.stack ?? '') : ''}`;
    const frames = [...trace.matchAll(/(?:^\s*|\(|at )((?:\/|[A-Z]:[\\/])[^\n]*?):(\d+):(\d+)/gm)];
    const [, file, line, column] = frames.find(([, path = '']) => this.ownFiles.has(resolve(path))) ?? [];
    const reason = reasonOf(error)
      .replace(/\nRequire stack:[^]*|\n.*:\d+:\d+$/, '')
      .replace(`${file ?? this.file}: `, '')
      .replace(/\s*\n\s*/g, ' ')
      .replace(/^\w+_ERROR: |[.\s]+$/g, '');
    const position = file === undefined ? undefined : { line: Number(line), column: Math.max(1, Number(column)) };
    const message = `The config failed as it ran: ${reason}. Correct that, and run again.`;
    throw new Unreadable('parse-error', message, position, file && displayPath(file));
  }

  /** Node itself loads JSON and CommonJS, with no check. */
  private checkLoadedByNode(): void {
    for (const file of Object.keys(require.cache)) {
      if (this.loadedBefore.has(file) || isPackageFile(file) || file.endsWith('.node')) continue;
      // It would also keep data for the next run, which may come after an edit.
      if (file.endsWith('.json')) Reflect.deleteProperty(require.cache, file);
      readImport(file);
    }
  }
}

/**
 * Runs a TypeScript config and returns its default export.
 * `library` answers its import of this package, which spares loading cdk8s a second time.
 */
export function runScript(file: string, library: object | undefined): ParsedDocument {
  const known = awaited.get(file);
  if (known) return known();
  const run = new ScriptRun(file, library);
  try {
    const module = run.evaluate(false);
    if (isWaitedFor) throw new ScriptAwaits(file, () => finish(file, run, () => module));
    return run.documentOf(module);
  } catch (error) {
    return run.fail(error);
  }
}

function waitFor(file: string, library: object | undefined): Promise<void> {
  const run = new ScriptRun(file, library);
  return finish(file, run, () => run.evaluate(true));
}

async function finish(file: string, run: ScriptRun, evaluate: () => unknown): Promise<void> {
  try {
    const module = await evaluate();
    await sleep(0);
    const document = run.documentOf(module);
    awaited.set(file, () => document);
  } catch (error) {
    awaited.set(file, () => run.fail(error));
  }
}

import { inspect } from 'node:util';
import { CommandError, errorCode, errorMessage } from '../../../data/findings/command-error';
import { inputFinding, type Report } from '../../../data/findings/finding';
import { originIn, placeOfFile, type Located, type Path } from '../../../data/findings/place';
import { isData, textAt, valueAt } from '../../../data/values';
import { displayPath } from '../files';
import { checkExpansion } from '../parse/expansion';
import { ParseError } from '../parse/text';
import type { Module } from './link';
import { Modules } from './modules';
import { PATIENCE_SECONDS, PendingWork } from './pending';
import { Tracer } from './positions';

const NO_DEFAULT =
  'The config has no default export that is a plain value. End it with: export default defineConfig({ ... })';
const CANNOT_WAIT =
  'The config starts work that it does not finish, such as a promise, a timer or a read, and only the command can wait for that. Do the work synchronously, or import the config once it is whole and pass it to render().';
const STILL_RUNNING = `Work that the config does not await is still running after ${PATIENCE_SECONDS} seconds, and might add to it. Await that work, and close or unref() each socket, server and timer.`;
const INTERVAL_STOPPED = `An interval of the config was stopped after ${PATIENCE_SECONDS} seconds, so what it would add later is not rendered. Clear it, or unref() it.`;

/** A script may throw anything, and an AggregateError keeps what it has to say in its parts. */
function reasonOf(error: unknown): string {
  if (error instanceof AggregateError) return [error.message, ...error.errors.map(reasonOf)].filter(Boolean).join('; ');
  if (errorCode(error) === 'ERR_REQUIRE_ASYNC_MODULE')
    return 'a package has a top-level await, which only the command can wait for';
  return isData(error) ? (textAt(error, ['message']) ?? inspect(error)) : errorMessage(error);
}

/** One run of a TypeScript config. Either method gives its default export, or undefined with a finding. */
export class ScriptRun {
  private readonly pending = new PendingWork();
  private readonly modules = new Modules(this.pending);
  /** The paths that the user gave start from here, wherever the script changes to. */
  private readonly folder = process.cwd();
  private readonly shown: string;

  constructor(
    private readonly file: string,
    private readonly report: Report,
  ) {
    this.shown = displayPath(file);
  }

  /** For the library's functions, which cannot wait. */
  now(): Located<unknown> | undefined {
    try {
      const [module, isWorkLeft] = this.pending.during(() => this.modules.start(this.file, false));
      if (!isWorkLeft) return this.defaultExportOf(module);
      this.reportUnfinished(CANNOT_WAIT);
    } catch (error) {
      this.reportFailure(error);
    }
    return undefined;
  }

  /** For the command, which waits for a top-level await, and then for all that the script did not await. */
  async toTheEnd(): Promise<Located<unknown> | undefined> {
    try {
      const module = this.modules.start(this.file, true);
      const left = await this.pending.finish(module.running);
      if (left === 'intervals') this.reportUnfinished(INTERVAL_STOPPED, 'warning');
      if (left !== 'more') return this.defaultExportOf(module);
      this.reportUnfinished(STILL_RUNNING);
    } catch (error) {
      this.reportFailure(error);
    }
    return undefined;
  }

  private returnToFolder(): void {
    if (process.cwd() !== this.folder) process.chdir(this.folder);
  }

  private defaultExportOf({ exports, kind }: Module): Located<unknown> {
    this.returnToFolder();
    this.modules.checkImports();
    const isWholeModule = kind === 'commonjs' && valueAt(exports, ['__esModule']) === undefined;
    const value = valueAt(exports, ['default']) ?? (isWholeModule ? exports : undefined);
    if (value === undefined || value instanceof Promise) throw new ParseError(NO_DEFAULT);
    const tracer = new Tracer();
    const source = { file: this.shown, locate: (path: Path) => tracer.locateInExport(this.file, path) };
    // This also calls each getter, while a failure is still known to be the script's.
    checkExpansion([{ value, source }]);
    return { value, origin: originIn(source) };
  }

  private reportUnfinished(message: string, severity: 'error' | 'warning' = 'error'): void {
    this.returnToFolder();
    this.report({ ...inputFinding('unfinished-script', message, placeOfFile(this.shown)), severity });
  }

  private reportFailure(error: unknown): void {
    this.returnToFolder();
    if (error instanceof CommandError) throw error;
    const thrownAt = this.modules.positionIn(error instanceof Error ? error.stack : undefined);
    const reason = reasonOf(error)
      .replace(/\nRequire stack:[^]*|[.\s]+$/g, '')
      .replace(/\s*\n\s*/g, ' ');
    const { message, at, rule } =
      error instanceof ParseError
        ? error
        : new ParseError(`The config failed as it ran: ${reason}. Correct that, and run again.`);
    const isPlaced = at.file !== undefined || at.line !== undefined;
    new ParseError(message, isPlaced ? at : thrownAt, rule).reportTo(this.report, this.shown);
  }
}

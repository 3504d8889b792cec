import type * as Jiti from 'jiti';
import { errorMessage } from '../../findings/command-error';
import type { Position } from '../../findings/place';
import type { ParsedDocument } from '../../manifest/document';
import { decodeText, readBytes } from '../../manifest/read-text';
import { Unreadable } from '../../manifest/unreadable';
import { valueAt } from '../../schema/data';
import { displayPath } from '../files';
import { load } from './on-demand';
import { scriptLocator } from './script-positions';

export const SCRIPT_EXTENSION = /\.[cm]?[jt]s$/i;

/** The config's own line in an error's message or stack. */
function positionIn(error: unknown, file: string): Position | undefined {
  const trace = `${errorMessage(error)}\n${error instanceof Error ? (error.stack ?? '') : ''}`;
  const start = trace.indexOf(`${file}:`);
  const [, line, column] = (start >= 0 && /^:(\d+):(\d+)/.exec(trace.slice(start + file.length))) || [];
  return line === undefined ? undefined : { line: Number(line), column: Math.max(1, Number(column)) };
}

/**
 * Runs a TypeScript config and returns its default export.
 * `library` answers its import of this package, which spares loading cdk8s a second time.
 */
export function runScript(file: string, library: object | undefined): ParsedDocument {
  const text = decodeText(readBytes(file));
  const { createJiti } = load('jiti') as typeof Jiti;
  const jiti = createJiti(file, { moduleCache: false, virtualModules: library && { 'cdk8s-openclaw': library } });
  let exported: unknown;
  try {
    const module = jiti.evalModule(text, { filename: file, async: false, forceTranspile: true });
    // A CommonJS config is its module. The loader would pass any other module off as its own default export.
    exported = valueAt(module, ['default']) ?? (valueAt(module, ['environments']) && module);
  } catch (error) {
    const [reason = ''] = errorMessage(error).replaceAll(`${file}: `, '').split('\n');
    throw new Unreadable(
      'parse-error',
      `The config failed as it ran: ${reason.trim().replace(/\.$/, '')}. Correct that, and run again.`,
      positionIn(error, file),
    );
  }
  if (exported === undefined || exported instanceof Promise) {
    throw new Unreadable(
      'parse-error',
      'The config has no default export that is a plain value. End it with: export default defineConfig({ ... })',
    );
  }
  return { value: exported, source: { file: displayPath(file), locate: scriptLocator(text) } };
}

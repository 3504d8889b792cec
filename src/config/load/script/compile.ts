// All that is asked of esbuild: the JavaScript of one file, and the file that an import names.
import { isBuiltin, SourceMap, type SourceMapPayload } from 'node:module';
import { dirname, parse, resolve } from 'node:path';
import type * as Esbuild from 'esbuild';
import type { Position } from '../../../data/findings/place';
import { load } from '../on-demand';
import { hasTooManyDigits, TOO_MANY_DIGITS } from '../parse/scalars';
import { ParseError } from '../parse/text';

const esbuild = (): typeof Esbuild => load('esbuild') as typeof Esbuild;

const errorsOf = (failure: unknown): Esbuild.Message[] => (failure as Partial<Esbuild.BuildFailure>).errors ?? [];

const NO_WAITING =
  'Only the command waits for a top-level await, and not in a file that require() loads. In a program of your own, import the config and pass it to render().';

function transform(file: string, text: string, options: Esbuild.TransformOptions = {}): Esbuild.TransformResult {
  try {
    return esbuild().transformSync(text, {
      ...options,
      loader: /x$/i.test(file) ? 'tsx' : /js$/i.test(file) ? 'js' : 'ts',
      format: 'esm',
      target: `node${process.versions.node}`,
      charset: 'utf8',
      legalComments: 'none',
      // esbuild turns `import()` into a call of `require`, so the script's own `require` gets another name.
      define: { 'import.meta': '__importMeta', require: '__ownRequire' },
      tsconfigRaw: { compilerOptions: { experimentalDecorators: true } },
      // With no template literals, no text spans lines, so a line that starts with `import` or `export` is a statement.
      supported: { ...options.supported, 'template-literal': false, 'dynamic-import': false },
    });
  } catch (failure) {
    const [error] = errorsOf(failure);
    if (!error?.location) throw failure;
    const { line, column, lineText } = error.location;
    const message = error.text.startsWith('Top-level await')
      ? NO_WAITING
      : `This is not valid TypeScript: ${error.text}. Correct that, and run again.`;
    // esbuild counts a column in bytes.
    throw new ParseError(message, { line, column: Buffer.from(lineText).toString('utf8', 0, column).length + 1 });
  }
}

const LONG_NUMBER = /(?<![\w$]|\d\.)(\d[\d_]{15,}|0[xob][\da-f_]{14,})(?![\w$.])/gi;

/**
 * Such digits are fine in a text or a comment. To learn whether they are in code, the file is compiled once more with
 * a letter as their last digit, which is an error only in a number.
 */
function refuseRoundedNumbers(file: string, text: string): void {
  const probe = text.replace(LONG_NUMBER, (digits) =>
    hasTooManyDigits(digits.replaceAll('_', '')) ? `${digits.slice(0, -1)}z` : digits,
  );
  try {
    if (probe !== text) transform(file, probe);
  } catch (error) {
    throw error instanceof ParseError ? new ParseError(TOO_MANY_DIGITS, error.at) : error;
  }
}

/** A script as an ES module in plain JavaScript. */
export function compile(file: string, text: string, mayAwait: boolean): string {
  const { code } = transform(file, text, { supported: { 'top-level-await': mayAwait } });
  refuseRoundedNumbers(file, text);
  return code;
}

/** Leads from a position in what `compile` gave to the one in the script. It compiles again, as few runs need this. */
export function sourceMapOf(file: string, text: string): (compiled: Position) => Position {
  const map = new SourceMap(JSON.parse(transform(file, text, { sourcemap: true }).map) as SourceMapPayload);
  return ({ line, column }) => {
    const { originalLine = 0, originalColumn = 0 } = map.findEntry(line - 1, column - 1) as Record<string, number>;
    return { line: originalLine + 1, column: originalColumn + 1 };
  };
}

/** Under these, esbuild finds a file and does not read it. */
const EMPTY_LOADERS = Object.fromEntries(
  ['.ts', '.mts', '.cts', '.tsx', '.js', '.mjs', '.cjs', '.json', '.node'].map((end) => [end, 'empty' as const]),
);

/** The file that an import names, by the rules of TypeScript and the `paths` of the nearest tsconfig.json. */
export function resolveImport(from: string, importer: string): string | undefined {
  if (isBuiltin(from)) return from;
  const { root } = parse(importer);
  // CommonJS first, so that a script shares one copy of a package with the packages that require it.
  for (const contents of [`require(${JSON.stringify(from)})`, `import ${JSON.stringify(from)}`]) {
    try {
      const { metafile } = esbuild().buildSync({
        stdin: { contents, resolveDir: dirname(importer) },
        absWorkingDir: root,
        platform: 'node',
        conditions: [],
        loader: EMPTY_LOADERS,
        bundle: true,
        metafile: true,
        write: false,
        logLevel: 'silent',
      });
      return resolve(root, metafile.inputs['<stdin>']?.imports[0]?.path ?? '');
    } catch (failure) {
      const [error] = errorsOf(failure);
      if (!error) throw failure;
      // The error is in a tsconfig.json or a package.json.
      if (error.location && error.location.file !== '<stdin>')
        throw new Error(`${resolve(root, error.location.file)}: ${error.text}`, { cause: failure });
    }
  }
  return undefined;
}

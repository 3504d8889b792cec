import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { env } from 'node:process';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import { errorCode } from '../../../data/findings/command-error';
import type { FilePosition, Position } from '../../../data/findings/place';
import { cached } from '../../../data/memoize';
import { dependOn, displayPath } from '../files';
import { parseJson } from '../parse/json';
import { lineIndex, ParseError, textOf } from '../parse/text';
import { compile, resolveImport, sourceMapOf } from './compile';
import { defineGetter, exportAll, Imports, leadsTo, type Module } from './link';
import { moduleBody } from './module-body';
import type { PendingWork } from './pending';
import { COMPILED, framesOf } from './stack';

let library: object | undefined;

/** Makes a script's import of this package give the copy that is running, which spares loading another. */
export function offerToScripts(exports: object): void {
  library = exports;
}

/** Node loads the rest. It cannot load TypeScript, even in a package. */
const isOwnFile = (file: string): boolean =>
  /\.([cm]?ts|tsx)$/i.test(file) || (/\.([cm]?js|json)$/i.test(file) && !/[\\/]node_modules[\\/]/.test(file));

function loadPackage(file: string, mayAwait: boolean): Module {
  const module: Module = { exports: undefined, kind: 'package' };
  try {
    module.exports = createRequire(__filename)(file);
  } catch (error) {
    if (!mayAwait || errorCode(error) !== 'ERR_REQUIRE_ASYNC_MODULE') throw error;
    module.running = import(pathToFileURL(file).href).then((exports: unknown) => (module.exports = exports));
  }
  return module;
}

/**
 * One run of a config and the files that it imports. Each file is compiled and run by itself, since a bundle would
 * lose its `__dirname`, and would read a constant that is not set yet as undefined.
 */
export class Modules {
  private readonly modules = new Map<string, Module>();
  private readonly texts = new Map<string, string>();
  private readonly imports: Imports[] = [];

  constructor(private readonly pending: PendingWork) {}

  /** Runs a file of the user's own, unless that has begun already. Only with `mayAwait` can it end later. */
  start(file: string, mayAwait: boolean): Module {
    return cached(this.modules, file, () => {
      const codeOrJson = this.read(file, mayAwait);
      return typeof codeOrJson === 'string' ? this.run(file, codeOrJson, mayAwait) : codeOrJson;
    });
  }

  checkImports(): void {
    for (const each of this.imports) each.check();
  }

  /** The nearest line of the user's own in a stack. */
  positionIn(stack: string | undefined): FilePosition | undefined {
    const frame = framesOf(stack).find(({ file, line, isCompiled }) => isCompiled && line > 0 && this.texts.has(file));
    return frame && this.asWritten(frame.file, frame);
  }

  private asWritten(file: string, compiled: Position): FilePosition {
    return { file: displayPath(file), ...sourceMapOf(file, this.texts.get(file) ?? '')(compiled) };
  }

  private read(file: string, mayAwait: boolean): string | Module {
    try {
      const text = textOf(file);
      this.texts.set(file, text);
      if (!/\.json$/i.test(file)) return compile(file, text, mayAwait);
      const { value } = parseJson(file, text);
      if (value === undefined) throw new ParseError('The file is empty. Fill it, or remove its import.');
      return { exports: value, kind: 'commonjs' };
    } catch (error) {
      if (!(error instanceof ParseError)) throw error;
      throw new ParseError(error.message, { ...error.at, file: displayPath(file) }, error.rule);
    }
  }

  private run(file: string, code: string, mayAwait: boolean): Module {
    const { body, imports: statements, exports } = moduleBody(code);
    const module: Module = { exports: {}, kind: exports ? 'es' : 'commonjs' };
    const positionAt = (offset: number): FilePosition => this.asWritten(file, lineIndex(code)(offset));
    const imports = new Imports(file, exports, positionAt);
    const start = (from: string): Module | undefined => this.import(from, file, mayAwait);
    this.modules.set(file, module);
    this.imports.push(imports);

    /** Exports come first, so that a cycle of imports finds them. Then it yields each import, to be waited for. */
    function* link(getters: Record<string, () => unknown>): Generator {
      if (exports) Object.defineProperty(module.exports, '__esModule', { value: true });
      for (const [name, get] of Object.entries(getters)) defineGetter(module.exports, name, get);
      for (const statement of statements) {
        const { from, offset, exportsAll } = statement;
        const source = start(from);
        if (!source)
          throw new ParseError(`Cannot find module '${from}'. Correct the name, or install it.`, positionAt(offset));
        module.waitsFor = leadsTo(source, module) ? undefined : source;
        yield module.waitsFor?.running;
        module.waitsFor = undefined;
        if (exportsAll) exportAll(module, source);
        else imports.add(statement, source);
      }
    }

    const isStrict = exports !== undefined || /^['"]use strict/m.test(this.texts.get(file) ?? '');
    // Under `with`, each use of an imported name calls its getter, so the name is live, as in an ES module.
    const getters = (exports ?? []).map(({ name, local }) => `[${JSON.stringify(name)}]: () => ${local}`).join();
    const head = [
      `with (__imports) return (${mayAwait ? 'async' : ''} () => {`,
      isStrict ? `'use strict';` : '',
      `for (const running of __link({ ${getters} })) ${mayAwait ? 'await running' : ''};`,
    ];
    const scope = { ...this.globalsOf(file, module, imports), __imports: imports.getters, __link: link };
    const options = { filename: file + COMPILED, lineOffset: -1 };
    const run = compileFunction(`${head.join(' ')}\n${body}\n})();`, Object.keys(scope), options);
    module.running = Reflect.apply(run, undefined, Object.values(scope));
    return module;
  }

  /** Undefined if there is no such module. */
  private import(from: string, importer: string, mayAwait: boolean): Module | undefined {
    if (from === 'cdk8s-openclaw' && library) return { exports: library, kind: 'package' };
    const file = resolveImport(from.startsWith('file:') ? fileURLToPath(from) : from, importer);
    if (file === undefined) {
      // So that `--watch` sees the file when it is made.
      if (from.startsWith('.')) dependOn(resolve(dirname(importer), dirname(from)));
      return undefined;
    }
    return isOwnFile(file) ? this.start(file, mayAwait) : this.pending.ignoring(() => loadPackage(file, mayAwait));
  }

  /** A script has what Node gives to either kind of module. */
  private globalsOf(file: string, module: Module, imports: Imports): Record<string, unknown> {
    const folder = dirname(file);
    const find = (from: string, mayAwait: boolean): Module => {
      const source = this.import(from, file, mayAwait);
      if (!source) throw Object.assign(new Error(`Cannot find module '${from}'`), { code: 'MODULE_NOT_FOUND' });
      return source;
    };
    const importLater = (from: string | URL): Pick<Promise<object>, 'then'> => {
      const source = find(String(from), true);
      const namespace = Promise.resolve(source.running).then(() => imports.namespace(String(from), source));
      // esbuild passes on a copy of the result's own properties, which a promise would not survive.
      return { then: namespace.then.bind(namespace) };
    };
    const urlOf = (from: string): string => pathToFileURL(resolveImport(from, file) ?? resolve(folder, from)).href;
    const importMeta = { url: pathToFileURL(file).href, filename: file, dirname: folder, resolve: urlOf, env };
    return {
      module,
      exports: module.exports,
      require: importLater,
      __ownRequire: Object.assign((from: string) => find(from, false).exports, createRequire(file)),
      __filename: file,
      __dirname: folder,
      __importMeta: importMeta,
      setInterval: this.pending.setInterval,
    };
  }
}

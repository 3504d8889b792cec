import { types } from 'node:util';
import type { FilePosition } from '../../../data/findings/place';
import { didYouMean, shortSeries } from '../../../data/findings/wording';
import { ParseError } from '../parse/text';
import type { ImportStatement, ModuleBody } from './module-body';
import { framesOf } from './stack';

export interface Module {
  exports: unknown;
  /** The first two are the user's own files. JSON counts as CommonJS. */
  readonly kind: 'es' | 'commonjs' | 'package';
  /** Settles when it has run, if that may be later. */
  running?: unknown;
  /** The import that it is waiting for. */
  waitsFor?: Module | undefined;
}

const MAX_NAMES_TO_LIST = 5;

/** The language itself looks for these on any object. */
const PROBED_NAMES = ['then', 'toJSON'];

const namesOf = ({ exports }: Module): Record<PropertyKey, unknown> => Object(exports) as Record<PropertyKey, unknown>;

export function defineGetter(target: unknown, name: string, get: () => unknown): void {
  Object.defineProperty(target, name, { get, enumerable: true });
}

/** Whether one module is another, or waits for it. If so, the other must not wait in turn. */
export const leadsTo = (module: Module | undefined, other: Module): boolean =>
  module !== undefined && (module === other || leadsTo(module.waitsFor, other));

/** For `export * from`. A module's own names win. */
export function exportAll(module: Module, source: Module): void {
  for (const name of Object.keys(namesOf(source))) {
    if (name !== 'default' && !Object.hasOwn(namesOf(module), name))
      defineGetter(module.exports, name, () => namesOf(source)[name]);
  }
}

/** The default export of CommonJS is the whole of it, unless it was compiled from an ES module that had one. */
function defaultOf(module: Module): unknown {
  const names = namesOf(module);
  const isFromEs = '__esModule' in names || types.isModuleNamespaceObject(names);
  return isFromEs && 'default' in names ? names.default : module.exports;
}

function noSuchExport(from: string, source: Module, name: string, at?: FilePosition): ParseError {
  const names = Object.keys(namesOf(source));
  const fix = names.length > 0 ? ` It exports ${shortSeries(names, MAX_NAMES_TO_LIST)}.` : ' Export it.';
  return new ParseError(`${from} has no export named ${name}.${didYouMean(name, names) || fix}`, at);
}

function readExport(from: string, source: Module, name: string): unknown {
  try {
    return namesOf(source)[name];
  } catch (error) {
    if (!(error instanceof ReferenceError)) throw error;
    throw new ParseError(
      `${name} is still undefined here, since ${from} sets it later, as when two files import each other. Move it to a file of its own.`,
    );
  }
}

/** The names that one file imports. One that is not exported is an error, where undefined would count as a key left out. */
export class Imports {
  readonly getters = Object.create(null) as object;
  private readonly checks: (() => void)[] = [];

  constructor(
    private readonly file: string,
    private readonly exports: ModuleBody['exports'],
    private readonly positionAt: (offset: number) => FilePosition,
  ) {}

  add({ from, names }: ImportStatement, source: Module): void {
    for (const { name, local, offset } of names) {
      if (name === '*' || (name === 'default' && source.kind !== 'es')) {
        const value = name === '*' ? this.namespace(from, source) : defaultOf(source);
        defineGetter(this.getters, local, () => value);
        continue;
      }
      const check = (): void => {
        if (!(name in namesOf(source))) throw noSuchExport(from, source, name, this.positionAt(offset));
      };
      defineGetter(this.getters, local, () => {
        check();
        return readExport(from, source, name);
      });
      // A name that is passed on may be a type, so it is wrong only if someone reads it.
      if (!this.exports?.some((each) => each.local === local)) this.checks.push(check);
    }
  }

  /** Also checks the names that were never read. Call it last, since `export *` in a cycle adds names late. */
  check(): void {
    for (const check of this.checks) check();
  }

  /** A script may test a package for a feature, and a function that is handed the namespace may look for any key. */
  namespace(from: string, source: Module): object {
    const isWrong = (name: string): boolean =>
      !(name in namesOf(source)) && !PROBED_NAMES.includes(name) && source.kind !== 'package' && this.isCaller(get);
    const get = (_names: object, name: string | symbol): unknown => {
      if (typeof name === 'symbol') return namesOf(source)[name];
      if (name === 'default' && source.kind !== 'es') return defaultOf(source);
      if (isWrong(name)) throw noSuchExport(from, source, name);
      return readExport(from, source, name);
    };
    return new Proxy(namesOf(source), { get });
  }

  private isCaller(callee: CallableFunction): boolean {
    const trace: { stack?: string } = {};
    Error.captureStackTrace(trace, callee);
    return framesOf(trace.stack)[0]?.file === this.file;
  }
}

import { dirname, resolve } from 'node:path';
import type * as Babel from '@babel/parser';
import type { Node, Program } from '@babel/types';
import { LIMITS } from '../../data/findings/limits';
import type { FilePosition, Path, PathStep, Source } from '../../data/findings/place';
import { cached } from '../../data/memoize';
import { displayPath } from './files';
import { load } from './on-demand';
import { decodeText, readBytes } from './parse/read-text';
import { statsAt } from './stats';

/** A part of a script, with the arguments that stand for the parameters around it. */
interface Syntax {
  readonly node: Node;
  readonly file: string;
  readonly parameters?: ReadonlyMap<string, Syntax | undefined>;
}

const ENDINGS = ['', '.ts', '.mts', '.cts', '.js', '/index.ts'];

const nameOf = (node: Node): string | undefined =>
  node.type === 'Identifier' ? node.name : node.type === 'StringLiteral' ? node.value : undefined;

function scriptAt(specifier: string, importer: string): string | undefined {
  const path = resolve(dirname(importer), specifier);
  const candidates = specifier.startsWith('.')
    ? [path.replace(/js$/, 'ts'), ...ENDINGS.map((ending) => path + ending)]
    : [];
  return candidates.find((each) => /\.[cm]?[jt]s$/.test(each) && statsAt(each)?.isFile());
}

/** The last argument of the outermost call that starts its arguments on a line. */
function argumentOn(line: number, node: unknown): Node | undefined {
  if (typeof node !== 'object' || node === null) return undefined;
  const call = node as Node;
  const isCall = call.type === 'CallExpression' || call.type === 'NewExpression';
  if (isCall && call.callee.loc?.end.line === line) return call.arguments.at(-1);
  return Object.values(node).reduce<Node | undefined>((found, child) => found ?? argumentOn(line, child), undefined);
}

/** Follows a value through a config and the scripts that it imports, as far as it is written out and not computed. */
class Tracer {
  private readonly programs = new Map<string, Program | null>();

  programOf(file: string): Program | null {
    return cached(this.programs, file, () => {
      try {
        const options: Babel.ParserOptions = { sourceType: 'module', plugins: ['typescript'] };
        return (load('@babel/parser') as typeof Babel).parse(decodeText(readBytes(file)), options).program;
      } catch {
        // It ran, so this is syntax that needs another parser plugin. The finding still has its path.
        return null;
      }
    });
  }

  /** What a top-level name of a script stands for. `default` is its default export. */
  declared(file: string | undefined, name: string, hops = 0): Syntax | undefined {
    for (const statement of (file !== undefined && hops < LIMITS.depth && this.programOf(file)?.body) || []) {
      const at = (node: Node | null | undefined): Syntax | undefined => (node && file ? { node, file } : undefined);
      if (statement.type === 'ExportDefaultDeclaration' && name === 'default') return at(statement.declaration);
      const declaration = (statement.type === 'ExportNamedDeclaration' && statement.declaration) || statement;
      if (declaration.type === 'FunctionDeclaration' && declaration.id?.name === name) return at(declaration);
      const variable =
        declaration.type === 'VariableDeclaration' && declaration.declarations.find(({ id }) => nameOf(id) === name);
      if (variable) return at(variable.init);
      const from = 'source' in statement && statement.source ? scriptAt(statement.source.value, file ?? '') : undefined;
      const found = statement.type === 'ExportAllDeclaration' ? this.declared(from, name, hops + 1) : undefined;
      if (found) return found;
      for (const each of ('specifiers' in statement && statement.specifiers) || []) {
        if (each.type === 'ImportSpecifier' && each.local.name === name)
          return this.declared(from, nameOf(each.imported) ?? '', hops + 1);
        if (each.type === 'ImportDefaultSpecifier' && each.local.name === name)
          return this.declared(from, 'default', hops + 1);
        if (each.type === 'ExportSpecifier' && from && nameOf(each.exported) === name)
          return this.declared(from, each.local.name, hops + 1);
      }
    }
    return undefined;
  }

  /** The property or item for one step, and its value. */
  entry(parent: Syntax | undefined, step: PathStep, hops = 0): [written: Syntax, value: Syntax] | undefined {
    const literal = this.literal(parent, hops);
    if (!literal) return undefined;
    const at = (node: Node): Syntax => ({ ...literal, node });
    if (typeof step === 'number') {
      const items = this.items(literal, hops);
      // Past a list that is computed, only that list's place is known.
      const item =
        items.slice(0, step + 1).find(({ node }) => node.type === 'SpreadElement') ??
        items[step] ??
        this.mapped(literal, hops);
      return item && [item, item];
    }
    for (const property of literal.node.type === 'ObjectExpression' ? literal.node.properties.toReversed() : []) {
      const spread = property.type === 'SpreadElement' ? this.entry(at(property.argument), step, hops + 1) : undefined;
      if (spread) return spread;
      if (property.type === 'ObjectProperty' && !property.computed && nameOf(property.key) === step)
        return [at(property), at(property.value)];
    }
    return undefined;
  }

  private items(list: Syntax, hops: number): Syntax[] {
    return (list.node.type === 'ArrayExpression' ? list.node.elements : []).flatMap((node) => {
      const spread =
        node?.type === 'SpreadElement' ? this.literal({ ...list, node: node.argument }, hops + 1) : undefined;
      return spread?.node.type === 'ArrayExpression'
        ? this.items(spread, hops + 1)
        : { ...list, node: node ?? list.node };
    });
  }

  /** Every item of `list.map(make)` is written in `make`. */
  private mapped({ node, ...scope }: Syntax, hops: number): Syntax | undefined {
    if (
      node.type !== 'CallExpression' ||
      node.callee.type !== 'MemberExpression' ||
      nameOf(node.callee.property) !== 'map'
    )
      return undefined;
    return this.result(node.arguments[0] && { ...scope, node: node.arguments[0] }, [], hops);
  }

  /** What a function returns, if it has one expression for that. */
  private result(callee: Syntax | undefined, given: readonly Syntax[], hops: number): Syntax | undefined {
    const { node, file, parameters = [] } = this.literal(callee, hops + 1) ?? {};
    if (file === undefined || (node?.type !== 'ArrowFunctionExpression' && node?.type !== 'FunctionDeclaration'))
      return undefined;
    const returned =
      node.body.type === 'BlockStatement'
        ? node.body.body.find((each) => each.type === 'ReturnStatement')?.argument
        : node.body;
    const own = node.params.map(
      (each, index) => [nameOf(each.type === 'AssignmentPattern' ? each.left : each) ?? '', given[index]] as const,
    );
    return returned ? { node: returned, file, parameters: new Map([...parameters, ...own]) } : undefined;
  }

  /** Looks through casts, names, imports, fields and calls to the literal behind them. */
  private literal(syntax: Syntax | undefined, hops: number): Syntax | undefined {
    if (!syntax || hops > LIMITS.depth) return undefined;
    const { node, file, parameters } = syntax;
    const at = (inner: Node): Syntax => ({ ...syntax, node: inner });
    const through = (inner: Syntax | undefined): Syntax | undefined => this.literal(inner, hops + 1);
    if (node.type === 'TSAsExpression' || node.type === 'TSSatisfiesExpression') return through(at(node.expression));
    if (node.type === 'Identifier')
      return through(parameters?.has(node.name) ? parameters.get(node.name) : this.declared(file, node.name));
    if (node.type === 'MemberExpression' && !node.computed)
      return through(this.entry(at(node.object), nameOf(node.property) ?? '', hops + 1)?.[1]);
    if (node.type !== 'CallExpression') return syntax;
    const given = node.arguments.map(at);
    return (
      through(nameOf(node.callee) === 'defineConfig' ? given[0] : this.result(at(node.callee), given, hops)) ?? syntax
    );
  }
}

/** A call in a script, whose last argument is a construct's props. */
export interface ScriptCall {
  readonly file: string;
  readonly line: number;
}

/** Finds a path in whichever of some values has most of it written out. That may be in an imported file. */
function locator(valuesIn: (tracer: Tracer) => (Syntax | undefined)[]): (path: Path) => FilePosition | undefined {
  const tracer = new Tracer();
  return (path) => {
    let best: { found: Syntax; depth: number } | undefined;
    for (let value of valuesIn(tracer)) {
      let [found, depth] = [value, 0];
      for (const step of path) {
        const entry = tracer.entry(value, step);
        if (!entry) break;
        [[found, value], depth] = [entry, depth + 1];
      }
      if (found && depth > (best?.depth ?? -1)) best = { found, depth };
    }
    const start = best?.found.node.loc?.start;
    return best && start && { file: displayPath(best.found.file), line: start.line, column: start.column + 1 };
  };
}

/** For a script's default export. */
export const scriptLocator = (file: string): Source['locate'] =>
  locator((tracer) => [tracer.declared(file, 'default')]);

/** For the props of a call, or of the calls that led to it, as through a function that wraps a construct. */
export const callLocator = (calls: readonly ScriptCall[]): Source['locate'] =>
  locator((tracer) =>
    calls.map(({ file, line }) => {
      const node = argumentOn(line, tracer.programOf(file));
      return node && { node, file };
    }),
  );

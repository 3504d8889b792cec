import type * as Babel from '@babel/parser';
import type { Node, Program } from '@babel/types';
import type { FilePosition, Path, PathStep } from '../../../data/findings/place';
import { LIMITS } from '../../../data/limits';
import { cached, remembering } from '../../../data/memoize';
import { displayPath, SCRIPT_EXTENSION } from '../files';
import { load } from '../on-demand';
import { textOf } from '../parse/text';
import { resolveImport, sourceMapOf } from './compile';
import type { Frame } from './stack';

/** A part of a script, with the arguments that stand for the parameters around it. */
interface Syntax {
  readonly node: Node;
  readonly file: string;
  readonly parameters?: ReadonlyMap<string, Syntax | undefined>;
}

const nameOf = (node: Node): string | undefined =>
  node.type === 'Identifier' ? node.name : node.type === 'StringLiteral' ? node.value : undefined;

/** Undefined if the file cannot be read or parsed, as it may have changed since it ran. A finding then has no line. */
function fromFile<T>(file: string, parse: (text: string) => T): T | undefined {
  try {
    return parse(textOf(file));
  } catch {
    return undefined;
  }
}

function parseScript(text: string): Program {
  return (load('@babel/parser') as typeof Babel).parse(text, { sourceType: 'module', plugins: ['typescript'] }).program;
}

/** For each line, the last argument of the outermost call that opens its brackets there. */
function argumentsByLine(node: unknown, found = new Map<number, Node>()): Map<number, Node> {
  if (typeof node !== 'object' || node === null) return found;
  for (const [key, child] of Object.entries(node)) if (key !== 'loc') argumentsByLine(child, found);
  const call = node as Node;
  if (call.type !== 'CallExpression' && call.type !== 'NewExpression') return found;
  const [line, argument] = [call.callee.loc?.end.line, call.arguments.at(-1)];
  return line !== undefined && argument ? found.set(line, argument) : found;
}

/**
 * Follows a value through a config and the scripts that it imports, as far as it is written out and not computed.
 * esbuild gives no syntax tree, so Babel's parser is loaded for this, when a line is first asked for.
 */
export class Tracer {
  private readonly programOf = remembering((file) => fromFile(file, parseScript));
  private readonly argumentsIn = remembering((file) => argumentsByLine(this.programOf(file)));
  private readonly sourceMapOf = remembering((file) => fromFile(file, (text) => sourceMapOf(file, text)));
  private readonly imports = new Map<string, string>();

  /** Finds a path in a script's default export. */
  locateInExport(file: string, path: Path): FilePosition | undefined {
    return this.locate([this.declared(file, 'default')], path);
  }

  /** Finds a path in the props of a call, or of the calls that led to it, as through a function that wraps a construct. */
  locateInCalls(frames: readonly Frame[], path: Path): FilePosition | undefined {
    const calls = frames.map((frame) => ({ file: frame.file, line: this.lineOf(frame) }));
    const props = calls.map(({ file, line }) => {
      const node = this.argumentsIn(file).get(line);
      return node && { node, file };
    });
    return this.locate(props, path) ?? (calls[0] && { line: calls[0].line, column: 1 });
  }

  /** Finds a path in whichever of the values has most of it written out. */
  private locate(values: readonly (Syntax | undefined)[], path: Path): FilePosition | undefined {
    let best: { found: Syntax; depth: number } | undefined;
    for (let value of values) {
      let [found, depth] = [value, 0];
      for (const step of path) {
        const entry = this.entry(value, step);
        if (!entry) break;
        [[found, value], depth] = [entry, depth + 1];
      }
      if (found && depth > (best?.depth ?? -1)) best = { found, depth };
    }
    const start = best?.found.node.loc?.start;
    return best && start && { file: displayPath(best.found.file), line: start.line, column: start.column + 1 };
  }

  private lineOf(frame: Frame): number {
    return frame.isCompiled ? (this.sourceMapOf(frame.file)?.(frame).line ?? 1) : frame.line;
  }

  /** The script of the user's own that an import names. */
  private scriptAt(from: string, importer: string): string | undefined {
    const file = cached(this.imports, `${importer}\n${from}`, () => resolveImport(from, importer) ?? '');
    return SCRIPT_EXTENSION.test(file) && !file.includes('node_modules') ? file : undefined;
  }

  /** What a top-level name of a script stands for. `default` is its default export. */
  private declared(file: string | undefined, name: string, hops = 0): Syntax | undefined {
    if (file === undefined || hops > LIMITS.depth) return undefined;
    const at = (node: Node | null | undefined): Syntax | undefined => (node ? { node, file } : undefined);
    for (const statement of this.programOf(file)?.body ?? []) {
      if (statement.type === 'ExportDefaultDeclaration' && name === 'default') return at(statement.declaration);
      const declaration = (statement.type === 'ExportNamedDeclaration' && statement.declaration) || statement;
      if (declaration.type === 'FunctionDeclaration' && declaration.id?.name === name) return at(declaration);
      const variable =
        declaration.type === 'VariableDeclaration' && declaration.declarations.find(({ id }) => nameOf(id) === name);
      if (variable) return at(variable.init);
      const from = 'source' in statement ? statement.source?.value : undefined;
      if (from === undefined) continue;
      const imported = (there = ''): Syntax | undefined => this.declared(this.scriptAt(from, file), there, hops + 1);
      const found = statement.type === 'ExportAllDeclaration' && imported(name);
      if (found) return found;
      for (const each of ('specifiers' in statement && statement.specifiers) || []) {
        if (each.type === 'ImportSpecifier' && each.local.name === name) return imported(nameOf(each.imported));
        if (each.type === 'ImportDefaultSpecifier' && each.local.name === name) return imported('default');
        if (each.type === 'ExportSpecifier' && nameOf(each.exported) === name) return imported(each.local.name);
      }
    }
    return undefined;
  }

  /** The property or item for one step, and its value. */
  private entry(parent: Syntax | undefined, step: PathStep, hops = 0): [written: Syntax, value: Syntax] | undefined {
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
    if (node.type !== 'CallExpression' || node.callee.type !== 'MemberExpression') return undefined;
    const make = nameOf(node.callee.property) === 'map' ? node.arguments[0] : undefined;
    return make && this.result({ ...scope, node: make }, [], hops);
  }

  /** What a function returns, if it has one expression for that. */
  private result(callee: Syntax, given: readonly Syntax[], hops: number): Syntax | undefined {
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

// The loader turns a script into CommonJS, where three mistakes pass in silence. This Babel plugin catches them: an
// import of a name that is not exported, one that a cycle of imports has not set yet, and a whole number that gets
// rounded. It also finds a top-level `await`.
import type * as Types from '@babel/types';
import type { Position } from '../../data/findings/place';
import { didYouMean } from '../../data/findings/suggest';
import { shortSeries } from '../../data/findings/wording';
import { valueAt } from '../../data/values';
import { displayPath } from './files';
import { wholeNumberFault } from './parse/scalars';
import { Unreadable } from './parse/unreadable';

const MAX_NAMES_TO_LIST = 5;

/** The module through which compiled scripts report. Its default is a list of `ImportedName`, and it has `isUnset`. */
export const IMPORTED_NAMES = 'cdk8s-openclaw:imported-names';

/** Added to each source, by which the compiler's cache goes. Raise the number when the plugin's output changes. */
export const CHECKS_MARK = '// cdk8s-openclaw checks, revision 3';

/** Marks the compiled code of a script that has a top-level `await`. */
export const AWAITS = 'cdk8s-openclaw:awaits';

/** A name that a script takes from another module. */
export interface ImportedName extends Position {
  readonly file: string;
  readonly module: object;
  readonly from: string;
  readonly name: string;
  /** Set for `export { name as alias } from`. That may name a type, so it is wrong only if someone imports it. */
  readonly alias?: string;
  /** Set where a package may lack it: Node gives any CommonJS one a default export, and a script may test for a feature. */
  readonly isOptionalInPackage?: true;
  /** Set if the script reads it outside any function, and it was still undefined when the script ended. */
  readonly wasUnset?: boolean;
}

/** The part of Babel's API that is used here. The loader brings Babel, and not its types. */
interface NodePath<Node> {
  readonly node: Node;
  readonly parent: Types.Node;
  readonly parentPath: { pushContainer(key: 'body', nodes: unknown): void };
  readonly scope: {
    generateUid(): string;
    getBinding(name: string): { readonly referencePaths: readonly NodePath<Types.Node>[] } | undefined;
  };
  getFunctionParent(): unknown;
  findParent(test: (path: NodePath<Types.Node>) => boolean): unknown;
  addComment(position: 'leading', text: string): void;
  insertAfter(nodes: unknown): void;
}

interface Babel {
  readonly template: { readonly statements: { ast(code: string): unknown } };
}

type Declaration = Types.ImportDeclaration | Types.ExportNamedDeclaration;

const positionOf = ({ loc }: Types.Node): Position => ({
  line: loc?.start.line ?? 1,
  column: (loc?.start.column ?? 0) + 1,
});

const nameOf = (node: Types.Identifier | Types.StringLiteral): string => ('name' in node ? node.name : node.value);

/** The names that `all.name`, `all['name']` or `const { name } = all` takes from a module. */
function keysRead(use: Types.Node): (Types.Identifier | Types.StringLiteral)[] {
  const fixed = (key: Types.Node, isComputed: boolean): (Types.Identifier | Types.StringLiteral)[] =>
    key.type === 'StringLiteral' || (key.type === 'Identifier' && !isComputed) ? [key] : [];
  if (use.type === 'MemberExpression') return fixed(use.property, use.computed);
  if (use.type !== 'VariableDeclarator' || use.id.type !== 'ObjectPattern') return [];
  return use.id.properties.flatMap((each) => (each.type === 'ObjectProperty' ? fixed(each.key, each.computed) : []));
}

type NameUse = Omit<ImportedName, 'file' | 'module' | 'from'>;

/** By now, TypeScript's own plugin has removed the imports of types. */
function namesIn({ node, scope }: NodePath<Declaration>): NameUse[] {
  return node.specifiers.flatMap((specifier): NameUse | NameUse[] => {
    const position = positionOf(specifier);
    if (specifier.type === 'ImportSpecifier') return { name: nameOf(specifier.imported), ...position };
    if (specifier.type === 'ExportSpecifier')
      return { name: specifier.local.name, alias: nameOf(specifier.exported), ...position };
    if (specifier.type === 'ImportDefaultSpecifier') return { name: 'default', isOptionalInPackage: true, ...position };
    const uses =
      specifier.type === 'ImportNamespaceSpecifier' ? scope.getBinding(specifier.local.name)?.referencePaths : [];
    return (uses ?? [])
      .flatMap(({ parent }) => keysRead(parent))
      .map((key) => ({ name: nameOf(key), isOptionalInPackage: true, ...positionOf(key) }));
  });
}

/** A function or a class may read a name later, and a type or an export does not read it at all. */
const DEFERS = /Function|Method|^Class.*Property$|^TSType|^TSInterface|^ExportSpecifier$/;

function namesReadAtOnce({ node, scope }: NodePath<Declaration>): NameUse[] {
  return node.specifiers.flatMap((specifier) => {
    if (specifier.type !== 'ImportSpecifier') return [];
    const uses = scope.getBinding(specifier.local.name)?.referencePaths ?? [];
    const use = uses.find((each) => !each.findParent(({ node: { type } }) => DEFERS.test(type)));
    return use ? { name: nameOf(specifier.imported), ...positionOf(use.node) } : [];
  });
}

export const scriptChecks =
  (file: string) =>
  ({ template }: Babel): object => ({
    visitor: {
      'ImportDeclaration|ExportNamedDeclaration'(path: NodePath<Declaration>): void {
        const from = path.node.source?.value;
        const names = from === undefined || from === IMPORTED_NAMES ? [] : namesIn(path);
        if (names.length === 0) return;
        const module = path.scope.generateUid();
        const fields = (name: NameUse): string => `module: ${module}, ...${JSON.stringify({ file, from, ...name })}`;
        const records = names.map((name) => `{ ${fields(name)} }`);
        const lastRecords = namesReadAtOnce(path).map(
          (use) => `{ ${fields(use)}, wasUnset: ${module}IsUnset(${module}, ${JSON.stringify(use.name)}) }`,
        );
        const code = `import * as ${module} from ${JSON.stringify(from)};
          import ${module}List, { isUnset as ${module}IsUnset } from '${IMPORTED_NAMES}'; ${module}List.push(${records.join()});`;
        path.insertAfter(template.statements.ast(code));
        if (lastRecords.length > 0)
          path.parentPath.pushContainer('body', template.statements.ast(`${module}List.push(${lastRecords.join()});`));
      },
      'AwaitExpression|ForOfStatement'(path: NodePath<Types.AwaitExpression | Types.ForOfStatement>): void {
        const awaits = path.node.type === 'AwaitExpression' || path.node.await;
        if (awaits && !path.getFunctionParent()) path.addComment('leading', AWAITS);
      },
      NumericLiteral({ node }: NodePath<Types.NumericLiteral>): void {
        const fault = wholeNumberFault(String(node.extra?.raw).replaceAll('_', ''));
        // In the form of Babel's own errors, which the loader passes on with their position.
        if (fault !== undefined)
          throw Object.assign(new Error(fault), { loc: { ...node.loc?.start, column: positionOf(node).column } });
      },
    },
  });

function isExported({ module, name }: ImportedName): boolean {
  return name in Object(module) || (name === 'default' && valueAt(module, ['__esModule']) === undefined);
}

/** Not a plain read, since the loader remembers the first answer to one. */
export function isUnset(module: unknown, name: string): boolean {
  const property = Object.getOwnPropertyDescriptor(Object(module), name);
  return (property?.get ? property.get.call(module) : property?.value) === undefined;
}

/** An ES module would have thrown as it read the name. */
function refuseEarlyRead(names: readonly ImportedName[]): void {
  const early = names.find(({ wasUnset, module, name }) => wasUnset && !isUnset(module, name));
  if (!early) return;
  const { file, from, name, line, column } = early;
  const message = `${name} is still undefined here, since ${from} sets it later, as when two files import each other. Move it to a file of its own.`;
  throw new Unreadable('parse-error', message, { line, column }, displayPath(file));
}

/** Throws for a name that its module does not export. It runs last, since a cycle of imports fills its modules late. */
export function checkImportedNames(names: readonly ImportedName[], isOwn: (name: ImportedName) => boolean): void {
  refuseEarlyRead(names);
  const imports = names.filter(({ alias }) => alias === undefined);
  const isWanted = (alias: string): boolean =>
    imports.some(({ module, name }) => name === alias && Reflect.get(module, name) === undefined);
  const wrong = names.find(
    (name) =>
      !isExported(name) &&
      (name.alias === undefined || isWanted(name.alias)) &&
      (!name.isOptionalInPackage || isOwn(name)),
  );
  if (!wrong) return;
  const { file, module, from, name, line, column } = wrong;
  const exported = Object.keys(module);
  const fix =
    didYouMean(name, exported) ||
    (exported.length > 0 ? ` It exports ${shortSeries(exported, MAX_NAMES_TO_LIST)}.` : ' Export it.');
  throw new Unreadable(
    'parse-error',
    `${from} has no export named ${name}.${fix}`,
    { line, column },
    displayPath(file),
  );
}

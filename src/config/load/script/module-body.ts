// Node can run an ES module from memory only behind a flag, and esbuild's CommonJS has no top-level await. So the
// import and export statements are taken out of a compiled script, and the rest runs as the body of a function.

/** An `import` or `export *` statement. An offset is into the compiled code. */
export interface ImportStatement {
  readonly from: string;
  readonly offset: number;
  /** `name` is `default` or `*` for those forms. */
  readonly names: readonly { readonly name: string; readonly local: string; readonly offset: number }[];
  readonly exportsAll: boolean;
}

export interface ModuleBody {
  /** Every line and column in it is as in the compiled code. */
  readonly body: string;
  readonly imports: readonly ImportStatement[];
  /** Undefined for CommonJS, which fills `module.exports` itself. */
  readonly exports?: readonly { readonly local: string; readonly name: string }[];
}

// These match statements as esbuild prints them, which is one way for each, whatever the script had.
const IMPORT = /^(import|export(?= \*)) (?:([^;]*?) from )?(".*?")[^;]*;$/gm;
const EXPORT = /^export \{[^;]*\};$/m;
const NAME_AS_NAME = /(".*?"|[^\s,{}]+)(?: as (".*?"|[^\s,{}]+))?/g;
const COMMON_JS_PARAMETERS = /(?<=^ {2}"<stdin>"\()[^)]*/m;
const COMMON_JS_EXPORT = /^export default /m;

const blank = (code: string): string => code.replace(/./g, ' ');
const unquoted = (name: string): string => (name.startsWith('"') ? (JSON.parse(name) as string) : name);

function importStatement(match: RegExpExecArray): ImportStatement {
  const { 0: statement, 1: keyword, 2: clause = '', 3: from = '', index } = match;
  const exportsAll = keyword === 'export';
  const names = [...(exportsAll ? [] : clause.matchAll(NAME_AS_NAME))].map(
    ({ 1: name = '', 2: local = name, index: at }) => ({
      name: name === '*' || clause.slice(0, at).includes('{') ? unquoted(name) : 'default',
      local,
      offset: index + 'import '.length + at,
    }),
  );
  return { from: unquoted(from), offset: index + statement.lastIndexOf(from), names, exportsAll };
}

export function moduleBody(code: string): ModuleBody {
  const imports = [...code.matchAll(IMPORT)].map(importStatement);
  const body = code.replace(IMPORT, blank).replace(/^#!/, '//');
  // esbuild wraps CommonJS in a function. Without its parameters, that function uses our `module` and `exports`.
  if (COMMON_JS_EXPORT.test(body))
    return { body: body.replace(COMMON_JS_PARAMETERS, blank).replace(COMMON_JS_EXPORT, blank), imports };
  const names = (EXPORT.exec(body)?.[0].slice('export '.length, -1) ?? '').matchAll(NAME_AS_NAME);
  const exports = [...names].map(([, local = '', name = local]) => ({ local, name: unquoted(name) }));
  // With `let`, a default export that is read too early throws, and is not undefined.
  return { body: body.replace(EXPORT, blank).replace(/^var(?= stdin_default\d* =)/m, 'let'), imports, exports };
}

import { join, posix } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { readTree, ROOT } from '../support/command';

/** Some circles among these files, each as the way round it. Empty only if there is none. Imports of types count. */
function circlesIn(files: Record<string, string>) {
  const importsOf = (file: string) =>
    ts
      .preProcessFile(files[file]!)
      .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
      .map(({ fileName }) => posix.join(posix.dirname(file), fileName.replace(/\.js$/, '')))
      .flatMap((path) => [`${path}.ts`, posix.join(path, 'index.ts')].find((each) => each in files) ?? []);

  const circles: string[] = [];
  const visited = new Set<string>();
  function visit(file: string, importers: string[]) {
    if (importers.includes(file)) circles.push([...importers.slice(importers.indexOf(file)), file].join(' > '));
    if (visited.has(file)) return;
    visited.add(file);
    for (const imported of importsOf(file)) visit(imported, [...importers, file]);
  }
  for (const file of Object.keys(files)) visit(file, []);
  return circles;
}

test('no file of src/ imports itself, by any way round', () => {
  expect(circlesIn(readTree(join(ROOT, 'src')))).toEqual([]);
});

test('a circle is found through an import of types, an export and an index', () => {
  const files = {
    'index.ts': "export * from './a';",
    'a/index.ts': "import type { B } from '../b';",
    'b.ts': "export type B = import('.').A;",
    'c.ts': "import './a'; import './b';",
  };
  expect(circlesIn(files)).toEqual(['index.ts > a/index.ts > b.ts > index.ts']);
});

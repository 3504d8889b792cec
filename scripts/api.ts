// Records the library's types and the commands' flags in api/, so that a break shows in review.
// With --check it writes nothing, and fails if the record is out of date.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compileLibrary, ROOT } from './declarations';

const FOLDER = join(ROOT, 'api');

function help(...command: string[]): string {
  return execFileSync(process.execPath, [join(ROOT, 'lib/bin.js'), ...command, '--help'], { encoding: 'utf8' });
}

function commandsReport(): string {
  const overview = help();
  const listing = /^Commands:\n(.*?)\n\n/ms.exec(overview)?.[1] ?? '';
  const names = (listing.match(/(?<=^ {2})[a-z]+/gm) ?? []).filter((name) => name !== 'help');
  const section = (title: string, text: string): string => `## ${title}\n\n\`\`\`text\n${text}\`\`\`\n`;
  return [section('cdk8s-openclaw', overview), ...names.map((name) => section(name, help(name)))].join('\n');
}

const record = new Map([
  ...compileLibrary('--emitDeclarationOnly').map(({ name, report }) => [`${name}.api.md`, report] as const),
  ['commands.md', commandsReport()],
]);

// The report marks what is exported. A user could not name any other type in it.
for (const [, name = ''] of record.get('index.api.md')?.matchAll(/^(?:interface|type|class) (\w+)/gm) ?? []) {
  console.error(`The type ${name} is part of a public signature. Export it from src/api.ts.`);
  process.exitCode = 1;
}

if (process.argv.includes('--check')) {
  const read = (file: string): string | undefined =>
    existsSync(join(FOLDER, file)) ? readFileSync(join(FOLDER, file), 'utf8') : undefined;
  const files = new Set([...record.keys(), ...(existsSync(FOLDER) ? readdirSync(FOLDER) : [])]);
  for (const file of [...files].filter((name) => read(name) !== record.get(name))) {
    console.error(`api/${file} is out of date. Run npm run api, and commit the result if you meant the change.`);
    process.exitCode = 1;
  }
} else {
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER);
  for (const [file, text] of record) writeFileSync(join(FOLDER, file), text);
}

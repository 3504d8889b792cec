import { join } from 'node:path';
import { buildSync } from 'esbuild';

/** The script of the HTML page, as a module that holds its text. Any build of the package can import that. */
export function pageScriptModule(): string {
  const { outputFiles } = buildSync({
    absWorkingDir: join(__dirname, '..'),
    entryPoints: ['src/commands/report/page/browser/main.ts'],
    bundle: true,
    target: 'es2022',
    write: false,
  });
  const script = outputFiles.map(({ text }) => text).join('');
  return `export const SCRIPT = \`${script.replace(/[`\\]|\$(?=\{)/g, '\\$&')}\`;\n`;
}

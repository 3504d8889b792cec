// Compiles the library into an empty lib/, with one declaration file for each entry point.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compileLibrary, ROOT } from './declarations';

rmSync(join(ROOT, 'lib'), { recursive: true, force: true });
for (const { typesFile, declarations } of compileLibrary()) writeFileSync(join(ROOT, typesFile), declarations);

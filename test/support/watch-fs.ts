import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { onTestFinished } from 'vitest';

/** Until the test ends, calls `before` ahead of each call to these functions of `node:fs`. It may throw, to fail that call. */
export function watchFs(names: string[], before: (name: string, ...args: any[]) => void) {
  const replace = (functions: object) => {
    Object.assign(fs, functions);
    syncBuiltinESMExports();
  };
  const originals: Record<string, any> = Object.fromEntries(names.map((name) => [name, fs[name]]));
  const watched =
    (name: string) =>
    (...args: unknown[]) => {
      before(name, ...args);
      return originals[name](...args);
    };
  replace(Object.fromEntries(names.map((name) => [name, watched(name)])));
  onTestFinished(() => replace(originals));
}

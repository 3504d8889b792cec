import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

const SHARED = resolve(process.env.OPENCLAW_SHARED ?? join(__dirname, '../../../shared'));

/** A path in the reference data. Missing data fails the suite: a skip would look like a pass. */
export function sharedPath(...parts: string[]) {
  const path = join(SHARED, ...parts);
  if (!existsSync(path))
    throw new Error(`${path} is missing. Set OPENCLAW_SHARED to the folder that holds reference/.`);
  return path;
}

export const sharedText = (...parts: string[]) => readFileSync(sharedPath(...parts), 'utf8');

export const sharedJson = (...parts: string[]) => JSON.parse(sharedText(...parts));

export const sharedLines = (...parts: string[]) =>
  sharedText(...parts)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

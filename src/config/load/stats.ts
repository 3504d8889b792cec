import { statSync, type Stats } from 'node:fs';

/** What is at a path that a user wrote, with links followed. Undefined if it leads nowhere, whatever the reason. */
export function statsAt(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

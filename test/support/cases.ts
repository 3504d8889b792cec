import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { render } from '../../src/index';
import { withOperatorAccess } from './operator-access';

const SEVERITIES: Record<string, string[]> = { error: ['error'], warning: ['warning'], finding: ['error', 'warning'] };

/** One test for each folder. test/cases/README.md says what a case is. */
export function testCases(folder: string) {
  const names = readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? entry.name : [],
  );
  it.each(names)('%s gives its outcome', (name) => {
    const directory = join(folder, name);
    const has = (file: string) => existsSync(join(directory, file));
    const read = (file: string) => parse(readFileSync(join(directory, file), 'utf8'));
    const { outcome, mentions, never = [] } = read('expect.json');
    const prod = withOperatorAccess({
      ...(has('environment.yaml') && read('environment.yaml')),
      ...(has('instance.yaml') && { include: ['instance.yaml'] }),
      ...(has('values.yaml') && { operator: { values: read('values.yaml') } }),
    });

    const { findings } = render({ environments: { prod } }, { directory });

    const texts = (severities: string[]) =>
      findings
        .filter(({ severity }) => severities.includes(severity))
        .map(({ message, path = '' }) => `${message} ${path}`.toLowerCase());
    if (outcome === 'ok' || outcome === 'warning') expect(texts(['error'])).toEqual([]);
    if (outcome !== 'ok') {
      const mentionsAll = (text: string) => mentions.every((word: string) => text.includes(word.toLowerCase()));
      expect(texts(SEVERITIES[outcome] ?? []).some(mentionsAll), JSON.stringify(findings, null, 2)).toBe(true);
    }
    for (const word of never) expect(texts(['error', 'warning']).join('\n')).not.toContain(word.toLowerCase());
  });
}

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { rulesPage } from '../../scripts/generate/rules-page';
import { RULES } from '../../src/checks/rules';
import { DIAGNOSES } from '../../src/commands/doctor/doctor';
import { INPUT_RULES } from '../../src/data/findings/finding';
import { ROOT } from '../support/command';

it('gives every rule and diagnosis one section, under an id that no other has', () => {
  const headings = [...rulesPage().matchAll(/^### (.+)$/gm)].map(([, id]) => id);
  const ids = [...Object.keys(INPUT_RULES), ...[...RULES, ...DIAGNOSES].map(({ id }) => id)];
  expect(headings).toEqual([...new Set(ids)]);
});

it('keeps docs/reference/rules.md as `npm run import` writes it', () => {
  expect(readFileSync(join(ROOT, 'docs/reference/rules.md'), 'utf8')).toContain(rulesPage());
});

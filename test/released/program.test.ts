import { expect, test } from 'vitest';
import { RULES } from '../../src/checks/rules';
import { INPUT_RULES } from '../../src/data/findings/input-rules';
import { run, tempFolder } from '../support/command';
import NAMES from './names.json';

test.each(Object.entries(NAMES.flags))('%s keeps the flags of 43425db', (command, flags) => {
  const listed = run(tempFolder(), [command, '--help']).stdout.match(/(?<=^ {2})--[\w-]+/gm);
  expect(listed).toEqual(expect.arrayContaining(flags));
});

test('every rule of 43425db keeps its id, which waivers and scripts name', () => {
  const ids = new Set([...Object.keys(INPUT_RULES), ...RULES.map(({ id }) => id)]);
  expect(NAMES.rules.filter((id) => !ids.has(id))).toEqual([]);
});

// Adds up vitest's JSON reports. A test that did not run counts as failed, and so does a file that could not load.
import { readFileSync } from 'node:fs';

const files = process.argv.slice(2).flatMap((path) => JSON.parse(readFileSync(path, 'utf8')).testResults);
const statuses = files.flatMap(({ status, assertionResults }) =>
  assertionResults.length > 0 ? assertionResults.map((result) => result.status) : [status],
);
const passed = statuses.filter((status) => status === 'passed').length;

console.log(`${passed} passed, ${statuses.length - passed} failed`);
if (passed < statuses.length) process.exitCode = 1;

// Adds up vitest's JSON reports. A test that did not run counts as failed, and so does a file that could not load.
// Failures are named again here, since the end of a long log may be all that a reader is shown.
import { readFileSync } from 'node:fs';

const MESSAGE_LINES = 8;

const files = process.argv.slice(2).flatMap((path) => JSON.parse(readFileSync(path, 'utf8')).testResults);
const tests = files.flatMap(({ name, status, message, assertionResults }) => {
  const results = assertionResults.length > 0 ? assertionResults : [{ status, failureMessages: [message] }];
  // Most suites run in a copy of the checkout, so the folders above test/ mean nothing to a reader.
  return results.map((result) => ({ ...result, file: name.replace(/^.*\/(?=test\/)/, '') }));
});
const failed = tests.filter(({ status }) => status !== 'passed');

for (const { status, file, fullName = '', failureMessages } of failed) {
  console.log(`${status.toUpperCase()}: ${file} ${fullName}`);
  for (const line of (failureMessages?.[0] ?? '').split('\n').slice(0, MESSAGE_LINES)) console.log(`  ${line}`);
}
console.log(`${tests.length - failed.length} passed, ${failed.length} failed`);
if (failed.length > 0) process.exitCode = 1;

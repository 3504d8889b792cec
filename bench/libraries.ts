// npm run bench:libraries [-- SIZE]. What each job costs with a general library, and with what this package uses for it.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Ajv from 'ajv';
import { dump, loadAll } from 'js-yaml';
import { parse, stringify } from 'yaml';
import { toJsonSchema } from '../scripts/generate/json-schema';
import { parseYaml } from '../src/config/load/parse/yaml';
import { writtenInstanceSpec } from '../src/config/schema/instance';
import { originIn } from '../src/data/findings/place';
import type { Data } from '../src/data/values';
import { render, type Config } from '../src/index';
import { validate } from '../src/kube/schema/validate';
import { yamlWriter } from '../src/kube/yaml';
import { writeFleet } from './fleet';

const SIZE = Number(process.argv[2] ?? 1000);

/** One run, since a command never gets a second with a warm optimizer. */
function timed(job: string, tool: string, work: () => unknown): void {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  console.log(`| ${job} | ${tool} | ${Math.round((user + system) / 1000)} ms |`);
}

const folder = mkdtempSync(join(tmpdir(), 'openclaw-bench-'));
writeFleet(SIZE, folder);
const text = readFileSync(join(folder, 'openclaw.config.yaml'), 'utf8');
const config = JSON.parse(readFileSync(join(folder, 'openclaw.config.json'), 'utf8')) as Config;
rmSync(folder, { recursive: true });

const specs = config.environments.bench?.instances?.map(({ spec }) => spec) ?? [];
const ignore = (): void => undefined;

console.log('| Job | With | CPU |\n|---|---|--:|');
timed('Read the config', 'js-yaml, as here', () => parseYaml('fleet.yaml', text, ignore));
timed('Read the config', 'yaml', () => parse(text));
timed('Validate the specs', 'src/kube/schema', () =>
  specs.map((spec) => validate(spec, writtenInstanceSpec, { origin: originIn(undefined), report: ignore })),
);
const jsonSchema = toJsonSchema(writtenInstanceSpec, 'spec');
timed('Validate the specs', 'Ajv, with its compile step', () => {
  const check = new Ajv({ strict: false, allErrors: true, logger: false }).compile(jsonSchema);
  return specs.map((spec) => check(spec));
});

const files = Object.values(render(config).files);
const objects = files.flatMap((file) => loadAll(file) as Data[]);
timed('Write the objects', 'src/kube', () => objects.map(yamlWriter()));
timed('Write the objects', 'js-yaml', () => objects.map((object) => dump(object, { skipInvalid: true, noRefs: true })));
timed('Write the objects', 'yaml', () =>
  objects.map((object) => stringify(object, { version: '1.1', aliasDuplicateObjects: false })),
);

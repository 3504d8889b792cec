import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { ROOT } from '../support/command';
import { withOperatorAccess } from '../support/operator-access';

const changelog = readFileSync(join(ROOT, 'CHANGELOG.md'), 'utf8');

/** The `instanceDefaults` that the changelog gives to those who want to keep their access. */
export const KEEPING_LINES = parse(/closed \[by default[^]*?```yaml\n([^`]*)```/.exec(changelog)![1]!).environments.prod
  .instanceDefaults;

/** A stored folder, with those lines in each environment of its config. */
export function keepingAccess(tree: Record<string, string>) {
  const { environments } = parse(tree['openclaw.config.yaml']!);
  for (const name in environments) environments[name] = withOperatorAccess(environments[name], KEEPING_LINES);
  return { ...tree, 'openclaw.config.yaml': stringify({ environments }) };
}

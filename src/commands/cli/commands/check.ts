import { Command } from 'commander';
import { tally } from '../../report/findings';
import { check, type CheckOptions } from '../../synth';
import { configOptions } from '../config';
import { withExamples } from '../examples';
import { EXIT_NO } from '../exit';
import { printFindings, withFindingsFlags, type FindingsFlags } from '../findings-output';
import { note } from '../terminal';

type Flags = FindingsFlags & Pick<CheckOptions, 'env' | 'out' | 'strict'>;

async function run(config: string | undefined, flags: Flags): Promise<void> {
  const { ok, findings } = check({ ...flags, ...(await configOptions(config)) });
  if (!ok) process.exitCode = EXIT_NO;
  printFindings(findings, flags);
  note(`${tally(findings)}.`);
}

export function checkCommand(): Command {
  const command = new Command('check')
    .description('Report the mistakes in a config, and write nothing.')
    .argument('[config]', 'the config file; the nearest openclaw.config.* by default')
    .option('--env <name>', 'check this environment alone')
    .option('--out <dir>', 'where the previous render is, in place of dist')
    .option('--strict', 'fail on warnings too')
    .action(run);
  return withExamples(withFindingsFlags(command), {
    check: 'Check every environment',
    'check --env prod --strict': 'Check one, and fail on warnings',
  });
}

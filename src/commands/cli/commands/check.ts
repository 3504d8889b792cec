import { Command } from 'commander';
import { check, type CheckOptions } from '../../synth';
import { configOptions } from '../config';
import { withExamples, withFindingsFlags, type FormatFlags } from '../options';
import { printVerdict } from '../results';

type Flags = FormatFlags & Pick<CheckOptions, 'env' | 'out' | 'strict'>;

async function run(config: string | undefined, flags: Flags): Promise<void> {
  const { ok, findings } = check({ ...flags, ...(await configOptions(config)) });
  printVerdict(ok, findings, flags);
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

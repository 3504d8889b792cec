import { cpSync } from 'node:fs';
import { resolve } from 'node:path';
import { Command, Option } from 'commander';
import { displayPath } from '../../../config/load/files';
import { CommandError, errorMessage } from '../../../data/findings/command-error';
import { counted } from '../../../data/findings/wording';
import { CHANGES } from '../../output/plan';
import { tally } from '../../report/findings';
import { synth, type SynthOptions, type SynthResult } from '../../synth';
import { configOptions } from '../config';
import { EXIT_NO } from '../exit';
import { withExamples, withFindingsFlags, withNote, type FormatFlags } from '../options';
import { findingsFormat, printFindings } from '../results';
import { note, print } from '../terminal';
import { watch } from '../watch';

type Flags = FormatFlags & Pick<SynthOptions, 'env' | 'out' | 'strict' | 'check'> & { readonly watch?: boolean };

function summary(result: SynthResult, isCheck = false): string {
  const out = displayPath(result.out);
  const findings = result.findings.filter(({ rule }) => rule !== 'drift');
  const changes = CHANGES.filter((change) => result[change].length > 0)
    .map((change) => `${counted(result[change].length, 'file')} ${change}`)
    .join(', ');
  const found = findings.some(({ severity }) => severity !== 'info') ? `${tally(findings)}. ` : '';
  if (isCheck && changes !== '') return `${found}${out} is out of date. Run synth, and commit the result.`;
  if (!result.ok) return `${found}Nothing was written.`;
  return changes === '' ? `${found}${out} is up to date.` : `${found}${out}: ${changes}.`;
}

/** As text, drift is a list of files, and not a finding for each. */
function printResult(result: SynthResult, flags: Flags): void {
  const listsDrift = flags.check && findingsFormat(flags) === 'text';
  printFindings(listsDrift ? result.findings.filter(({ rule }) => rule !== 'drift') : result.findings, flags);
  for (const change of listsDrift ? CHANGES : []) {
    print(result[change].map((path) => `${change.padEnd(8)} ${displayPath(resolve(result.out, path))}\n`).join(''));
  }
  note(summary(result, flags.check));
}

async function run(config: string | undefined, flags: Flags): Promise<void> {
  if (flags.watch) return watch(config, flags.out);
  const result = synth({ ...flags, ...(await configOptions(config)) });
  if (!result.ok) process.exitCode = EXIT_NO;
  printResult(result, flags);
  // `cdk8s synth` empties a folder of its own, runs this command, and fails unless that folder is filled.
  const mirror = process.env.CDK8S_OUTDIR;
  if (!result.ok || flags.check || !mirror || resolve(mirror) === result.out) return;
  try {
    cpSync(result.out, mirror, { recursive: true });
  } catch (error) {
    throw new CommandError(`Cannot copy the render to ${mirror}, which CDK8S_OUTDIR names: ${errorMessage(error)}.`);
  }
}

export function synthCommand(): Command {
  const command = new Command('synth')
    .description('Check a config and render it to dist/.')
    .argument('[config]', 'the config file; the nearest openclaw.config.* by default')
    .option('--out <dir>', 'the output folder, in place of dist')
    .option('--env <name>', 'render this environment, and leave the others alone')
    .option('--check', 'write nothing, and fail if the output is out of date')
    .option('--strict', 'fail on warnings too')
    .addOption(
      new Option('--watch', "render again when an input, or any file in the config's folder, is saved").conflicts(
        'check',
      ),
    )
    .action(run);
  withNote(
    command,
    'It removes its own stale files and environments, so give each config its own output folder. Only kill -9 or a power cut can leave a mixture of two renders, which the next synth mends. A second run waits up to a minute for the first, unless it is in another container.',
  );
  return withExamples(withFindingsFlags(command), {
    synth: 'Render every environment',
    'synth --check': 'In CI: fail if the committed output is not what the config gives',
    'synth --env prod --watch': 'Render one environment on every save',
  });
}

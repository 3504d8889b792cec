import { Command, Option } from 'commander';
import { displayPath } from '../../../config/load/files';
import { hasErrors } from '../../../data/findings/finding';
import { CHART_NAME, DEFAULT_NAMESPACE } from '../../../operator/chart/templates';
import { NEWEST_KNOWN_VERSION } from '../../../operator/versions';
import type { EnvironmentChanges } from '../../../plan/access';
import { NEEDED_HOSTS, WRITERS } from '../../init/config-text';
import { init, type InitResult } from '../../init/init';
import { DEFAULT_ENVIRONMENT, type ConfigChoices } from '../../init/new-config';
import { installStep } from '../../init/scaffold';
import { diffAsText } from '../../report/diff';
import { tally } from '../../report/findings';
import { EXIT_NO } from '../exit';
import { COMMAND_NAME, withExamples } from '../options';
import { printFindings } from '../results';
import { note, paintFor, print } from '../terminal';

function noteFiles({ files, notices }: InitResult): void {
  for (const { path, created, advice } of files) {
    note(created ? `wrote ${displayPath(path)}` : `kept  ${displayPath(path)}, which was there already`);
    for (const line of advice) note(`      ${line}`);
  }
  for (const notice of notices) note(notice);
}

function printAccess(access: EnvironmentChanges): void {
  print(`Access under the new config, against the manifests:\n${diffAsText([access], paintFor(process.stdout))}`);
  if (access.links.lost.some(({ ports }) => ports.includes('metrics')))
    note('An allowlist no longer grants the metrics port. Name what scrapes it under spec.networking.metricsIngress.');
}

function nextSteps(folder: string, { findings }: InitResult): string[] {
  const install = installStep(folder);
  return [
    `Next${displayPath(folder) === '.' ? '' : `, in ${displayPath(folder)}`}:`,
    ...(hasErrors(findings) ? ['  Correct the errors above.'] : []),
    ...(install === undefined ? [] : [`  ${install}`]),
    `  npx ${COMMAND_NAME} synth   # then commit dist/ with the rest`,
    `  To let an agent call only the hosts that it needs, set cluster.hostEgress and give it ${NEEDED_HOSTS}`,
  ];
}

function run(folder: string, choices: ConfigChoices): void {
  const result = init(folder, choices);
  if (hasErrors(result.findings)) process.exitCode = EXIT_NO;
  noteFiles(result);
  printFindings(result.findings, { format: 'text' });
  if (result.access) printAccess(result.access);
  if (result.files.length === 0) note(`${tally(result.findings)}. Nothing was written.`);
  else nextSteps(folder, result).forEach(note);
}

export function initCommand(): Command {
  const command = new Command('init')
    .description('Start a GitOps repository, empty or from Helm values and manifests. No file is overwritten.')
    .argument('[dir]', 'the folder', '.')
    .addOption(
      new Option('--format <format>', 'the language of the config; ts by default').choices(Object.keys(WRITERS)),
    )
    .option('--values <file>', "the operator's Helm values, or the output of helm get values")
    .option(
      '--manifests <path...>',
      'files, folders or globs of manifests: hand-written, exported, or a Flux or Argo CD folder',
    )
    .option('--release <name>', `the operator's Helm release name; ${CHART_NAME} by default`)
    .option('--namespace <name>', `the operator's namespace; ${DEFAULT_NAMESPACE} by default`)
    .option(
      '--operator-version <version>',
      `the operator's release; by default that of the manifests, or ${NEWEST_KNOWN_VERSION} for a new install`,
    )
    .option('--env <name>', `the name of the environment; ${DEFAULT_ENVIRONMENT} by default`)
    .option('--repo-url <url>', 'the repository that Argo CD reads; the Git origin by default')
    .action(run);
  return withExamples(command, {
    init: 'Start here, with a TypeScript config',
    'init infra --format yaml': 'Start in a new folder, with a YAML config',
    'init --values values.yaml --manifests instances/ --release openclaw': 'Take over from Helm and kubectl',
    'init --manifests clusters/prod apps/':
      'Take over from Flux or Argo CD, with the values of the HelmRelease or Application',
  });
}

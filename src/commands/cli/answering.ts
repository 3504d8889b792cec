import { Option, type Command } from 'commander';
import { InvalidInput } from '../../data/findings/command-error';
import type { Finding } from '../../data/findings/finding';
import { shortSeries } from '../../data/findings/wording';
import { workloadsOfUnknownKinds } from '../../network/read-workloads';
import { loadManifestSet, type ManifestSet } from '../manifest-set';
import { findingsAsMarkdown } from '../report/diff-markdown';
import { findingsAsText, tally } from '../report/findings';
import { manifestOptions } from './config';
import { EXIT_NO } from './exit';
import { note, paintFor, print, printJson } from './terminal';

export interface ManifestFlags {
  readonly env?: string;
  readonly config?: string;
  readonly json?: boolean;
  readonly format?: string;
}

const MAX_TO_NAME = 3;

export const wantsJson = ({ json = false, format }: ManifestFlags): boolean => json || format === 'json';

/** Adds PATH... and the options that choose the manifests. */
export function withManifestFlags(command: Command): Command {
  return command
    .argument(
      '[path...]',
      'files or folders of plain manifests, or a config; by default the nearest config, rendered in memory',
    )
    .option('--env <name>', 'the environment, where there are several')
    .option('--config <file>', 'the config file; the nearest openclaw.config.* if no path is given');
}

/** Adds --json, and --format with text, json and some more. */
export function withFormats(command: Command, jsonShape: string, more: readonly string[]): Command {
  return command
    .addOption(new Option('--json', `print ${jsonShape}`).conflicts('format'))
    .addOption(new Option('--format <format>', 'how to print it').choices(['text', 'json', ...more]));
}

function noteFindings(findings: readonly Finding[]): void {
  if (findings.length > 0) process.stderr.write(findingsAsText(findings, paintFor(process.stderr)));
}

/** What came up while reading, on standard error. */
export function noteReading({ findings, passedOver }: Pick<ManifestSet, 'findings' | 'passedOver'>): void {
  noteFindings(findings);
  if (passedOver.length > 0) note(`Passed over, as not Kubernetes objects: ${shortSeries(passedOver, MAX_TO_NAME)}.`);
}

export async function manifestsFor(paths: readonly string[], flags: ManifestFlags): Promise<ManifestSet> {
  const manifests = loadManifestSet(await manifestOptions(paths, flags));
  noteReading(manifests);
  const unread = workloadsOfUnknownKinds(manifests.objects.map(({ object }) => object));
  if (unread.length > 0) {
    note(
      `Left out, as kinds of workload that are not known: ${shortSeries(unread, MAX_TO_NAME)}. To ask about their pods, give reach NAMESPACE:key=value.`,
    );
  }
  return manifests;
}

export function endWithoutAnswer({ findings }: InvalidInput): void {
  process.exitCode = EXIT_NO;
  note(`${tally(findings)}. There is no answer until the errors are corrected.`);
}

/** Runs a command that answers a question. Input with errors gets its findings, and no answer. */
export async function answering(flags: ManifestFlags, answer: () => void | Promise<void>): Promise<void> {
  try {
    await answer();
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    if (wantsJson(flags)) printJson({ findings: error.findings });
    else if (flags.format === 'markdown') print(findingsAsMarkdown(error.findings));
    else noteFindings(error.findings);
    endWithoutAnswer(error);
  }
}

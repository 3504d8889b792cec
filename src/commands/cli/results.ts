import { relativePath } from '../../config/load/files';
import { InvalidInput } from '../../data/findings/command-error';
import type { Finding } from '../../data/findings/finding';
import { shortSeries } from '../../data/findings/wording';
import { workloadsOfUnknownKinds } from '../../network/read-workloads';
import { loadManifestSet, type ManifestSet } from '../manifest-set';
import { findingsAsMarkdown } from '../report/diff-markdown';
import { findingsAsGitHub, findingsAsText, tally } from '../report/findings';
import { manifestOptions } from './config';
import { EXIT_NO } from './exit';
import { formatOf, type FormatFlags, type ManifestFlags } from './options';
import { note, paintFor, print, printJson } from './terminal';

const MAX_TO_NAME = 3;

/** On standard output. In GitHub Actions, they are annotations unless a format is named. */
export function printFindings(findings: readonly Finding[], flags: FormatFlags): void {
  const format = findingsFormat(flags);
  const inWorkspace = (file: string): string => relativePath(process.env.GITHUB_WORKSPACE ?? '.', file);
  if (format === 'json') printJson({ findings });
  else if (format === 'markdown') print(findingsAsMarkdown(findings));
  else if (format === 'github') print(findingsAsGitHub(findings, inWorkspace));
  else print(findingsAsText(findings, paintFor(process.stdout)));
}

export const findingsFormat = (flags: FormatFlags): string =>
  formatOf(flags) ?? (process.env.GITHUB_ACTIONS === 'true' ? 'github' : 'text');

/** Ends a command whose result is its findings. */
export function printVerdict(ok: boolean, findings: readonly Finding[], flags: FormatFlags): void {
  if (!ok) process.exitCode = EXIT_NO;
  printFindings(findings, flags);
  note(`${tally(findings)}.`);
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
  const unknown = workloadsOfUnknownKinds(manifests.objects.map(({ object }) => object));
  if (unknown.length > 0) {
    note(
      `Left out, as kinds of workload that are not known: ${shortSeries(unknown, MAX_TO_NAME)}. To ask about their pods, give reach NAMESPACE:key=value.`,
    );
  }
  return manifests;
}

/**
 * Runs a command that answers a question. Input with errors gets its findings, and no answer.
 * With `isResult`, they go to standard output, as they do where JSON or Markdown is asked for.
 */
export async function answering(
  flags: FormatFlags,
  answer: () => void | Promise<void>,
  isResult = ['json', 'markdown'].includes(formatOf(flags) ?? ''),
): Promise<void> {
  try {
    await answer();
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    process.exitCode = EXIT_NO;
    if (isResult) printFindings(error.findings, flags);
    else noteFindings(error.findings);
    note(`${tally(error.findings)}. There is no answer until the errors are corrected.`);
  }
}

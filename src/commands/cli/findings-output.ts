import { Option, type Command } from 'commander';
import { relativePath } from '../../config/load/files';
import type { Finding } from '../../data/findings/finding';
import { findingsAsGitHub, findingsAsText } from '../report/findings';
import { paintFor, print, printJson } from './terminal';

export interface FindingsFlags {
  readonly json?: boolean;
  readonly format?: 'text' | 'json' | 'github';
}

export function withFindingsFlags(command: Command): Command {
  return command
    .addOption(new Option('--json', 'print {"findings": [...]}').conflicts('format'))
    .addOption(
      new Option('--format <format>', 'how to print findings; github by default in GitHub Actions').choices([
        'text',
        'json',
        'github',
      ]),
    );
}

export function formatOf({ json, format }: FindingsFlags): NonNullable<FindingsFlags['format']> {
  return json ? 'json' : (format ?? (process.env.GITHUB_ACTIONS === 'true' ? 'github' : 'text'));
}

function inWorkspace(file: string): string {
  return relativePath(process.env.GITHUB_WORKSPACE ?? '.', file);
}

export function printFindings(findings: readonly Finding[], flags: FindingsFlags): void {
  const format = formatOf(flags);
  if (format === 'json') printJson({ findings });
  else
    print(
      format === 'github'
        ? findingsAsGitHub(findings, inWorkspace)
        : findingsAsText(findings, paintFor(process.stdout)),
    );
}

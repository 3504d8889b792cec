// What several commands declare alike: options, and the end of their help.
import { Option, type Command } from 'commander';

export const COMMAND_NAME = 'cdk8s-openclaw';
const HELP_WIDTH = 80;

export interface FormatFlags {
  readonly json?: boolean;
  readonly format?: string;
}

export interface ManifestFlags extends FormatFlags {
  readonly env?: string;
  readonly config?: string;
}

export const formatOf = ({ json, format }: FormatFlags): string | undefined => (json ? 'json' : format);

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
export function withFormats(
  command: Command,
  jsonShape: string,
  more: readonly string[],
  help = 'how to print it',
): Command {
  return command
    .addOption(new Option('--json', `print ${jsonShape}`).conflicts('format'))
    .addOption(new Option('--format <format>', help).choices(['text', 'json', ...more]));
}

export const withFindingsFlags = (command: Command): Command =>
  withFormats(command, '{"findings": [...]}', ['github'], 'how to print findings; github by default in GitHub Actions');

/** Adds a paragraph to a command's help, below its options. Call it before `withExamples`. */
export function withNote(command: Command, note: string): Command {
  return command.addHelpText('after', () => `\n${command.createHelp().boxWrap(note, HELP_WIDTH)}`);
}

/** Ends a command's help with examples: what follows the program's name, and what that does. */
export function withExamples(command: Command, examples: Readonly<Record<string, string>>): Command {
  const lines = Object.entries(examples).map(([words, purpose]) => `  # ${purpose}\n  ${COMMAND_NAME} ${words}`);
  return command.addHelpText('after', `\nExamples:\n${lines.join('\n\n')}`);
}

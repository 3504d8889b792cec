import type { Command } from 'commander';

export const COMMAND_NAME = 'cdk8s-openclaw';
const HELP_WIDTH = 80;

/** Adds a paragraph to a command's help, below its options. Call it before `withExamples`. */
export function withNote(command: Command, note: string): Command {
  return command.addHelpText('after', () => `\n${command.createHelp().boxWrap(note, HELP_WIDTH)}`);
}

/** Ends a command's help with examples: what follows the program's name, and what that does. */
export function withExamples(command: Command, examples: Readonly<Record<string, string>>): Command {
  const lines = Object.entries(examples).map(([words, purpose]) => `  # ${purpose}\n  ${COMMAND_NAME} ${words}`);
  return command.addHelpText('after', `\nExamples:\n${lines.join('\n\n')}`);
}

import type { Command } from 'commander';

export const COMMAND_NAME = 'cdk8s-openclaw';

/** Ends a command's help with examples: what follows the program's name, and what that does. */
export function withExamples(command: Command, examples: Readonly<Record<string, string>>): Command {
  const lines = Object.entries(examples).map(([words, purpose]) => `  # ${purpose}\n  ${COMMAND_NAME} ${words}`);
  return command.addHelpText('after', `\nExamples:\n${lines.join('\n\n')}`);
}

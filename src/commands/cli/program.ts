import { Command, InvalidArgumentError } from 'commander';
import { description, version } from '../../../package.json';
import { accessCommand } from './commands/access';
import { checkCommand } from './commands/check';
import { diffCommand } from './commands/diff';
import { doctorCommand } from './commands/doctor';
import { explainCommand } from './commands/explain';
import { initCommand } from './commands/init';
import { reachCommand } from './commands/reach';
import { synthCommand } from './commands/synth';
import { COMMAND_NAME, withExamples, withNote } from './options';
import { print } from './terminal';

const COMMANDS = [
  initCommand,
  synthCommand,
  checkCommand,
  reachCommand,
  explainCommand,
  accessCommand,
  diffCommand,
  doctorCommand,
];

/** Commander would keep the last, so `--env prod --env staging` would pass over prod in silence. */
function refusingRepeats(command: Command): Command {
  for (const option of command.options.filter(({ required, variadic }) => required && !variadic)) {
    const parse = option.parseArg?.bind(option) ?? ((value: string) => value);
    option.argParser((value, previous: unknown) => {
      if (previous !== undefined && previous !== value)
        throw new InvalidArgumentError('It is given twice, and takes one value. Run the command once for each.');
      return parse(value, previous);
    });
  }
  return command;
}

export function createProgram(): Command {
  const program = new Command(COMMAND_NAME)
    .description(description)
    .version(version)
    .showHelpAfterError('Add --help to see how it is used.')
    .configureOutput({ writeOut: print })
    .exitOverride();
  for (const create of COMMANDS) program.addCommand(refusingRepeats(create()).copyInheritedSettings(program));
  withNote(
    program,
    'A command exits 0 when all is well, 1 when the answer is no, and 2 when it could not run. Results go to standard output, and all else to standard error.',
  );
  return withExamples(program, {
    init: 'Start a GitOps repository here',
    synth: 'Check the config and render it to dist/',
    'reach portal agents/support gateway': 'Ask whether a connection is allowed, and why',
  });
}

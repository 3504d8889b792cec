import { Command, Option } from 'commander';
import { compare, joinChanges, type DiffOptions } from '../../diff';
import { diffAsText } from '../../report/diff';
import { diffAsMarkdown } from '../../report/diff-markdown';
import { EXIT_NO } from '../exit';
import { formatOf, withExamples, withFormats, withNote, type FormatFlags } from '../options';
import { answering, noteReading } from '../results';
import { note, paintFor, print, printJson } from '../terminal';

type Flags = FormatFlags & DiffOptions & { readonly exitZero?: boolean };

function run(oldName: string, newName: string, flags: Flags): Promise<void> {
  return answering(flags, () => {
    const { environments, empty, ...reading } = compare(oldName, newName, flags);
    noteReading(reading);
    for (const name of empty) note(`${name} has no manifests, so it is taken to be empty.`);
    const result = joinChanges(environments, flags);
    if (result.changed && !flags.exitZero) process.exitCode = EXIT_NO;
    if (formatOf(flags) === 'json') printJson(result);
    else if (flags.format === 'markdown') print(diffAsMarkdown(environments));
    else print(diffAsText(environments, paintFor(process.stdout)));
  });
}

export function diffCommand(): Command {
  const command = new Command('diff')
    .description(
      'Show what a change does, between two folders or Git revisions: access gained and lost, and its effects on data, privileges, RBAC, exposure, Secrets, waivers, images and restarts. Exits 1 if access has changed, or if the input has errors.',
    )
    .argument('<old>', 'a file or folder of manifests, a revision (for its committed output), or REVISION:PATH')
    .argument('<new>', 'the same')
    .option('--env <name>', 'compare this environment alone; by default each in turn')
    .option('--out <dir>', 'the output folder of a revision, in place of dist')
    .option('--config <file>', 'the config beside which a revision has its dist')
    .addOption(new Option('--strict', 'exit 1 on any effect too').conflicts('exitZero'))
    .option('--exit-zero', 'exit 0 when access has changed; errors in the input still exit 1');
  withFormats(command, '{"gained": [...], "lost": [...], "effects": [...], ...}', ['markdown']).action(run);
  withNote(
    command,
    "A path wins over a revision of the same name, so write main: if you have both. Compare whole environments, since one namespace's folder lacks the operator and the cluster defaults.",
  );
  return withExamples(command, {
    'diff HEAD dist': 'After synth: what would this commit change?',
    'diff origin/main dist --format markdown': 'The same for a pull request',
    'diff dist/staging dist/prod': 'How two environments differ',
  });
}

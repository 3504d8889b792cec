import { Command } from 'commander';
import { explain } from '../../../query/explanation';
import { explanationAsText } from '../../report/explanation';
import { withExamples, withManifestFlags, withNote, type ManifestFlags } from '../options';
import { answering, manifestsFor } from '../results';
import { paintFor, print, printJson } from '../terminal';

function run(name: string, paths: string[], flags: ManifestFlags): Promise<void> {
  return answering(flags, async () => {
    const manifests = await manifestsFor(paths, flags);
    const explanation = explain(manifests, name);
    if (flags.json) printJson(explanation);
    else print(explanationAsText(explanation, manifests.network, paintFor(process.stdout)));
  });
}

export function explainCommand(): Command {
  const command = new Command('explain')
    .description('Show who can reach an instance and what it can reach, with the field behind each rule.')
    .argument('<name>', 'the instance or workload, as NS/NAME');
  withManifestFlags(command)
    .option('--json', 'print {"policies": [...], ...}, with the policy that the operator will make')
    .action(run);
  withNote(command, "It lists what the instance's own policies allow, which the other end may still refuse.");
  return withExamples(command, {
    'explain agents/support --env prod': "One agent's access, in and out",
    'explain agents/support instance.yaml --json': 'The policy that the operator will make for any instance',
  });
}

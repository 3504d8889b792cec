import { Command } from 'commander';
import { reachIn } from '../../queries';
import { answerAsText } from '../../report/answer';
import { EXIT_NO } from '../exit';
import { withExamples, withManifestFlags, withNote, type ManifestFlags } from '../options';
import { answering, manifestsFor } from '../results';
import { paintFor, print, printJson } from '../terminal';

function run(from: string, to: string, port: string, paths: string[], flags: ManifestFlags): Promise<void> {
  return answering(flags, async () => {
    const answer = reachIn(await manifestsFor(paths, flags), from, to, port);
    if (!answer.allowed) process.exitCode = EXIT_NO;
    if (flags.json) printJson(answer);
    else print(answerAsText(answer, paintFor(process.stdout)));
  });
}

export function reachCommand(): Command {
  const command = new Command('reach')
    .description(
      'Say whether a connection is allowed: by which rule, or what is missing. Exits 1 if it is not, or if the input has errors.',
    )
    .argument(
      '<from>',
      'NS/NAME (an instance, workload or Service), NS, NS:key=value,..., an address, a CIDR or anywhere',
    )
    .argument(
      '<to>',
      "the same, or a host name; either may also be a name from the config's cluster, such as prometheus",
    )
    .argument('<port>', '4317, 53/UDP, 8000-8100, all, a role such as gateway, or a port name');
  withManifestFlags(command).option('--json', 'print {"allowed": true, ...}').action(run);
  withNote(
    command,
    'NS alone is a pod there with no labels. Write NS: where a name from cluster is the same word, and NS/KIND/NAME where two objects share a name. A single port number that a Service of the destination has stands for the pod port behind it.',
  );
  withNote(
    command,
    'No name is looked up: a host is reached by a rule that names it, or that opens most public addresses. To prove that a connection is closed, test that extent in the JSON is none.',
  );
  return withExamples(command, {
    'reach portal:app=web agents/support gateway --env prod': 'May the portal talk to this agent?',
    'reach agents/support 169.254.0.0/16 all --env prod': 'Can the agent reach any cloud metadata address?',
    'reach agents/support api.example.com 443 --env prod': 'Can it reach this host?',
    'reach shop/frontend shop/cart 7070 manifests/': 'Ask about any folder of manifests',
  });
}

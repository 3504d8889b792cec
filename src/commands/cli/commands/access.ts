import { Command } from 'commander';
import { listAccess } from '../../../query/listing';
import { listingAsMermaid, listingAsText } from '../../report/listing';
import { listingAsHtml } from '../../report/page/page';
import { formatOf, withExamples, withFormats, withManifestFlags, withNote, type ManifestFlags } from '../options';
import { answering, manifestsFor } from '../results';
import { note, paintFor, print, printJson } from '../terminal';

type Flags = ManifestFlags & { readonly namespace?: string };

function run(paths: string[], flags: Flags): Promise<void> {
  return answering(flags, async () => {
    const { network, environment } = await manifestsFor(paths, flags);
    const listing = listAccess(network, flags.namespace);
    if (formatOf(flags) === 'json') printJson(listing);
    else if (flags.format === 'html') {
      const subject = [environment?.name ?? flags.env ?? paths, flags.namespace ?? []].flat().join(', ');
      print(listingAsHtml(listing, network, subject));
    } else if (flags.format === 'mermaid') {
      const { text, isDrawable } = listingAsMermaid(listing, network);
      print(text);
      for (const { message } of listing.caveats) note(`Caveat: ${message}`);
      if (!isDrawable) note('This is more than Mermaid draws by default. Add --namespace, or use --format html.');
    } else print(listingAsText(listing, network, paintFor(process.stdout)));
  });
}

export function accessCommand(): Command {
  const command = new Command('access').description('List every allowed connection, or draw them.');
  withManifestFlags(command).option('--namespace <name>', "only the connections of this namespace's workloads");
  withFormats(command, '{"connections": [...], ...}', ['mermaid', 'html']).action(run);
  withNote(
    command,
    'The first table is exact for the workloads of the manifests. The second has the whole namespaces that a policy opens, and the selectors that match no workload.',
  );
  return withExamples(command, {
    'access --env prod': 'Every connection of one environment',
    'access --env prod --format html > access.html': 'One page with a picture and a filter',
    'access manifests/ --namespace shop --format mermaid': 'A graph of one namespace, for a README',
  });
}

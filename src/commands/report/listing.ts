import { counted, shortSeries } from '../../data/findings/wording';
import { DIRECTIONS } from '../../network/model';
import type { Network } from '../../network/network';
import { linksOf } from '../../query/links';
import type { AccessListing } from '../../query/listing';
import { paragraphs } from '../../query/paragraphs';
import { printable, type Paint } from './style';
import { caveatLines, linkTable } from './table';

const MAX_NAMED = 5;

/** A sentence for each direction in which some workloads are open. */
export function unisolatedSentences({ unisolated }: AccessListing): string[] {
  return DIRECTIONS.flatMap((direction) => {
    const names = unisolated.filter((each) => each.direction === direction).map(({ workload }) => workload);
    return names.length === 0 ? [] : `No policy isolates the ${direction} of ${shortSeries(names, MAX_NAMED)}.`;
  });
}

export function listingAsText(listing: AccessListing, network: Network, paint: Paint): string {
  const [inside, outside] = [linksOf(network, listing.connections), linksOf(network, listing.outside)];
  return paragraphs([
    [
      paint('bold', `Allowed among ${counted(listing.workloads.length, 'workload')} and addresses`),
      ...(inside.length > 0 ? linkTable(inside, paint) : ['  Nothing.']),
    ],
    outside.length > 0
      ? [paint('bold', 'Allowed with pods that are in no manifest'), ...linkTable(outside, paint)]
      : [],
    [...unisolatedSentences(listing).map(printable), ...caveatLines(listing.caveats, paint)],
  ]);
}

import type { ResolvedEnvironment } from '../config/model';
import type { Network } from '../network/network';

/** What a question is asked of. */
export interface QueryContext {
  readonly network: Network;
  /** Gives the names in `cluster` their meaning. */
  readonly environment?: ResolvedEnvironment | undefined;
}

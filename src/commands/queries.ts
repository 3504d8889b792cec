import type { ConnectionEnd, Port } from '../../imports/config';
import { connectionEnd } from '../config/schema/peers';
import { CommandError } from '../data/findings/command-error';
import type { Report } from '../data/findings/finding';
import { originIn } from '../data/findings/place';
import { validate } from '../kube/schema/validate';
import { ask, type Answer } from '../query/answer';
import type { QueryContext } from '../query/cluster';
import { explain as explainIn, type Explanation } from '../query/explanation';
import { listAccess, type AccessListing } from '../query/listing';
import { enforcedNetwork } from '../query/verdict';
import { loadManifestSet, type ManifestSetOptions } from './manifest-set';
import { withLines } from './report/answer';

// Each returns what its command prints under --json, and throws a CommandError where the command has no answer.

export type QueryOptions = ManifestSetOptions;

export interface AccessOptions extends QueryOptions {
  /**
   * Only the connections of this namespace's workloads.
   * @default - all
   */
  readonly namespace?: string | undefined;
}

/** As in the config, so that a misspelt key is an error and does not change what is asked. */
export function checkedEnd(written: ConnectionEnd, label: 'from' | 'to'): ConnectionEnd {
  const report: Report = ({ message }) => {
    throw new CommandError(message);
  };
  return validate(written, connectionEnd, { origin: originIn(undefined), report, label: [label] }) as ConnectionEnd;
}

export type AnyPort = Port | (string & {});

export function reachIn(context: QueryContext, from: ConnectionEnd, to: ConnectionEnd, port: AnyPort): Answer {
  return withLines(ask(context, { from: checkedEnd(from, 'from'), to: checkedEnd(to, 'to'), port }));
}

/** Whether a connection is allowed: by which rules, or what is missing. The ends are written as in `expect`. */
export function reach(from: ConnectionEnd, to: ConnectionEnd, port: AnyPort, options: QueryOptions = {}): Answer {
  return reachIn(loadManifestSet(options), from, to, port);
}

/** Who can reach the instance or workload `NAMESPACE/NAME`, and what it can reach. */
export function explain(name: string, options: QueryOptions = {}): Explanation {
  return explainIn(loadManifestSet(options), name);
}

/** Every allowed connection between the workloads and addresses of the manifests. */
export function access(options: AccessOptions = {}): AccessListing {
  return listAccess(enforcedNetwork(loadManifestSet(options)), options.namespace);
}

import type { ConnectionEnd, Port } from '../../imports/config';
import { isPod, isRange, type Direction } from '../network/model';
import type { Network } from '../network/network';
import { hostsNamedBy } from '../network/ports-between';
import { AddressSet } from '../network/sets/address-set';
import { HostSet } from '../network/sets/host-set';
import { holdsHosts } from '../network/sets/internet';
import { resolveAskedPorts, resolvePodPorts } from './asked-ports';
import { isFault, type Fault, type QueryContext } from './context';
import type { Flow } from './flow';
import { isPodGroup, podGroupTarget, TOO_MANY_KINDS, withNamedPorts } from './pod-groups';
import { resolveEndpoint, type Target, type WrittenEndpoint } from './targets';

/** An end that is not text must have been validated. */
export interface Question {
  readonly from: ConnectionEnd;
  readonly to: ConnectionEnd;
  /** As the config writes a port, or the name of a container's or a Service's. */
  readonly port: Port | (string & {});
}

export interface QuestionFault extends Fault {
  readonly field: keyof Question;
}

/** A question, taken apart into single pods and ranges. */
export interface ResolvedQuestion {
  readonly source: Target;
  readonly destination: Target;
  readonly port: Question['port'];
  readonly flows: readonly Flow[];
  readonly notes: readonly string[];
}

const MAX_FLOWS = 100_000;

function targetAt(
  context: QueryContext,
  written: WrittenEndpoint,
  direction: Direction,
  other: WrittenEndpoint,
): Target | Fault {
  if (!isPodGroup(written)) return resolveEndpoint(context, written);
  const target = isPodGroup(other) ? undefined : resolveEndpoint(context, other);
  return podGroupTarget(context.network, written, direction, target && !isFault(target) ? target : undefined);
}

/** A question about the internet at large is also about each host that the source may reach by name. */
function hostsWithin(network: Network, source: Target, destination: Target): HostSet[] {
  const addresses = AddressSet.unionOf(destination.ends.filter(isRange).map((range) => AddressSet.of(range)));
  const named = holdsHosts(addresses) ? source.ends.filter(isPod).flatMap((pod) => hostsNamedBy(network, pod)) : [];
  return [...new Map(named.map((hosts) => [String(hosts), hosts])).values()];
}

export function resolveQuestion(context: QueryContext, question: Question): ResolvedQuestion | QuestionFault {
  const { network } = context;
  const [fromEnd, toEnd] = [question.from as WrittenEndpoint, question.to as WrittenEndpoint];
  const source = targetAt(context, fromEnd, 'egress', toEnd);
  const destination = targetAt(context, toEnd, 'ingress', fromEnd);
  // A pod group rests on the other end, so a fault there comes first.
  if (isFault(destination) && isPodGroup(fromEnd)) return { field: 'to', ...destination };
  if (isFault(source)) return { field: 'from', ...source };
  if (isFault(destination)) return { field: 'to', ...destination };
  if (source.ends.some((end) => end instanceof HostSet))
    return {
      field: 'from',
      fault: `${source.name} is a host, and policies know a source only by its address. Write that.`,
    };
  if (source.ends.length * destination.ends.length > MAX_FLOWS) return { field: 'to', ...TOO_MANY_KINDS };
  const hasPodGroup = source.isPodGroup ?? destination.isPodGroup ?? false;
  const flows: Flow[] = [];
  const notes = [source, destination].flatMap((target) => [...(target.doubts ?? []), ...(target.notes ?? [])]);
  for (const to of [...destination.ends, ...hostsWithin(network, source, destination)]) {
    const port = question.port as Port;
    const asked = destination.isPodGroup
      ? resolvePodPorts(port)
      : resolveAskedPorts(network, port, to, destination.service);
    if (isFault(asked)) return { field: 'port', ...asked };
    if (asked.note !== undefined) notes.push(asked.note);
    for (const from of source.ends) {
      if ((!isPod(from) && !isPod(to)) || (hasPodGroup && from === to)) continue;
      const flow = { from, to, ports: asked.ports };
      flows.push(flow, ...withNamedPorts(network, flow));
    }
  }
  if (flows.length > 0) return { source, destination, port: question.port, flows, notes };
  const fault = hasPodGroup
    ? 'These labels leave no pod but the other end, or belong to an instance. Write {instance: NAMESPACE/NAME}.'
    : 'Both ends are addresses, and policies govern only pods. Make one end a pod.';
  return { field: 'to', fault };
}

/** For a test, whose notes nobody reads while it passes: a name from `cluster` is never taken for a namespace. */
export function resolveStrictly(context: QueryContext, question: Question): ResolvedQuestion | QuestionFault {
  const resolved = resolveQuestion(context, question);
  if (isFault(resolved)) return resolved;
  if (resolved.source.unset) return { field: 'from', ...resolved.source.unset };
  return resolved.destination.unset ? { field: 'to', ...resolved.destination.unset } : resolved;
}

import type { ConnectionEnd, Port } from '../../imports/config';
import type { NetworkPolicyPort } from '../../imports/k8s';
import { resolvePort } from '../build/policies/ports';
import { didYouMean } from '../data/findings/suggest';
import { quote, series } from '../data/findings/wording';
import { compilePorts } from '../network/allowance';
import {
  isPod,
  isRange,
  podPortOf,
  type Direction,
  type Endpoint,
  type Pod,
  type Service,
  type ServicePort,
} from '../network/model';
import type { Network } from '../network/network';
import { hostsNamedBy } from '../network/ports-between';
import { AddressSet, holdsHosts } from '../network/sets/address-set';
import { HostSet } from '../network/sets/host-set';
import { PortSet, type ProtocolPort } from '../network/sets/port-set';
import { isPortRole, ROLE_SWITCHES, rolePort, rolePorts } from '../operator/pods';
import { isFault, type Fault, type QueryContext } from './context';
import type { Flow } from './flow';
import { isInstanceWorkload } from './instances';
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

/** The pod ports that a question is about, on one destination. */
export interface AskedPorts {
  readonly ports: PortSet;
  /** How a Service's port became these. */
  readonly note?: string;
}

const setOf = ({ protocol, port }: ProtocolPort): PortSet => PortSet.of(protocol, port);

const numbered = (port: NetworkPolicyPort): PortSet => compilePorts([port]).ports;

function throughService(
  services: readonly Service[],
  pod: Pod,
  isMeant: (port: ServicePort) => boolean,
): AskedPorts | Fault | undefined {
  for (const { namespace, name, ports } of services) {
    const servicePort = ports.find(isMeant);
    if (!servicePort) continue;
    const subject = `Port ${String(setOf(servicePort))} of the Service ${namespace}/${name}`;
    const podPort = podPortOf(servicePort, pod);
    if (!podPort) {
      return {
        fault: `${subject} leads to the port named ${servicePort.targetPort}, which no manifest gives a number. Name the pods and their port.`,
      };
    }
    if (podPort.port === servicePort.port) return { ports: setOf(podPort) };
    return { ports: setOf(podPort), note: `${subject} is pod port ${podPort.port}, which is what policies see.` };
  }
  return undefined;
}

function containerPorts(pod: Pod | undefined, name: string, protocol?: string): AskedPorts | undefined {
  const found = pod?.ports?.filter((port) => port.name === name && port.protocol === (protocol ?? port.protocol));
  return found?.length ? { ports: PortSet.unionOf(found.map(setOf)) } : undefined;
}

function unknownPort(network: Network, text: string, to: Endpoint, services: readonly Service[]): Fault {
  const declared = [...(isPod(to) ? (to.ports ?? []) : []), ...services.flatMap(({ ports }) => ports)];
  const roles = isInstanceWorkload(to) ? rolePorts(to.spec).map(({ role }) => role) : [];
  const names = [...new Set([...roles, ...declared.flatMap(({ name }) => name ?? [])])];
  const forms = series(['a number up to 65535', '53/UDP', '8000-8100', 'all', ...names], 'or');
  return {
    fault: `${network.nameOf(to)} has no port ${quote(text)}.${didYouMean(text, names)} Write ${forms}.`,
  };
}

/** For many destinations at once, where a name or a Service's port would mean something else for each. */
export function resolvePodPorts(written: Port): AskedPorts | Fault {
  const parsed = typeof written === 'object' ? written : resolvePort(String(written) as Port, undefined);
  if (parsed === 'all') return { ports: PortSet.ALL };
  if (!isFault(parsed) && typeof parsed.port !== 'string') return { ports: numbered(parsed) };
  return {
    fault: 'A set of destinations takes pod ports by number. Write a number up to 65535, 53/UDP, 8000-8100 or all.',
  };
}

/**
 * A role comes first, then a container port's name, then a Service port's. One number is a Service's port where a
 * Service has it. A range, and a port as Kubernetes writes it, are always pod ports.
 */
export function resolveAskedPorts(network: Network, written: Port, to: Endpoint, named?: Service): AskedPorts | Fault {
  const pod = isPod(to) ? to : undefined;
  const isNamesake = ({ name }: Service): number => Number('name' in to && to.name === name);
  const services = named
    ? [named]
    : pod
      ? network.servicesOf(pod).toSorted((a, b) => isNamesake(b) - isNamesake(a))
      : [];
  if (typeof written === 'object') {
    const { port, protocol = 'TCP' } = written;
    if (typeof port !== 'string') return { ports: numbered(written) };
    return containerPorts(pod, port, protocol) ?? unknownPort(network, port, to, []);
  }
  const text = String(written);
  if (isPortRole(text) && isInstanceWorkload(to)) {
    const found = rolePort(to.spec, text);
    if (found) return { ports: PortSet.of('TCP', found.podPort) };
    return {
      fault: `${network.nameOf(to)} has no ${text} port. It needs ${ROLE_SWITCHES[text] ?? ''}: true.`,
    };
  }
  const parsed = resolvePort(text as Port, undefined);
  if (parsed === 'all') return { ports: PortSet.ALL };
  if (!isFault(parsed)) {
    const ports = numbered(parsed);
    const isMeant = (port: ServicePort): boolean => !text.includes('-') && ports.has(port);
    return (pod && throughService(services, pod, isMeant)) ?? { ports };
  }
  const ofService = pod && throughService(services, pod, ({ name }) => name === text);
  const ofContainer = containerPorts(pod, text);
  return (named ? (ofService ?? ofContainer) : (ofContainer ?? ofService)) ?? unknownPort(network, text, to, services);
}

import type { Port } from '../../imports/config';
import type { NetworkPolicyPort } from '../../imports/k8s';
import { resolvePort } from '../build/policies/ports';
import { didYouMean } from '../data/findings/suggest';
import { quote, series } from '../data/findings/wording';
import { compilePorts } from '../network/allowance';
import { isPod, podPortOf, type Endpoint, type Pod, type PortMapping, type Service } from '../network/model';
import type { Network } from '../network/network';
import { PortSet, type ProtocolPort } from '../network/sets/port-set';
import { isPortRole, ROLE_SWITCHES, rolePort, rolePorts } from '../operator/pods';
import { isFault, type Fault } from './context';
import { isInstanceWorkload } from './instances';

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
  isMeant: (port: PortMapping) => boolean,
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
    const isMeant = (port: PortMapping): boolean => !text.includes('-') && ports.has(port);
    return (pod && throughService(services, pod, isMeant)) ?? { ports };
  }
  const ofService = pod && throughService(services, pod, ({ name }) => name === text);
  const ofContainer = containerPorts(pod, text);
  return (named ? (ofService ?? ofContainer) : (ofContainer ?? ofService)) ?? unknownPort(network, text, to, services);
}

import type { InstanceSpec } from '../../imports/openclaw';
import { extended } from '../data/values';
import { INSTANCE_LABEL, NAME_LABEL, type Labels } from '../kube/object';
import type { ServicePort } from '../network/model';

/** The labels by which an instance's policies and Service select its pods. */
export function selectorLabels(name: string): Labels {
  return { [NAME_LABEL]: 'openclaw', [INSTANCE_LABEL]: name };
}

export const MANAGED_BY_OPERATOR: Labels = { 'app.kubernetes.io/managed-by': 'openclaw-operator' };

/** All the labels of an instance's pods. Users cannot add any. */
export function podLabels(name: string): Labels {
  return extended(selectorLabels(name), MANAGED_BY_OPERATOR);
}

export const PORT_ROLES = ['gateway', 'canvas', 'metrics', 'terminal', 'chromium'] as const;

export type PortRole = (typeof PORT_ROLES)[number];

export function isPortRole(text: string): text is PortRole {
  return (PORT_ROLES as readonly string[]).includes(text);
}

export interface RolePort {
  readonly role: PortRole;
  readonly servicePort: number;
  /** What a NetworkPolicy sees. */
  readonly podPort: number;
  /** The container port's name. */
  readonly name: string;
}

/** The field that turns on each role that is not always there. */
export const ROLE_SWITCHES: Readonly<Partial<Record<PortRole, string>>> = {
  metrics: 'spec.observability.metrics.enabled',
  terminal: 'spec.webTerminal.enabled',
  chromium: 'spec.chromium.enabled',
};

function portOf(role: PortRole, name: string, servicePort: number, podPort = servicePort): RolePort {
  return { role, servicePort, podPort, name };
}

/** The ports that the agent itself listens on. */
export const DIRECT_PORTS = [portOf('gateway', 'gateway', 18789), portOf('canvas', 'canvas', 18793)];
const PROXIED_PORTS = [portOf('gateway', 'gw-proxy', 18789, 18790), portOf('canvas', 'canvas-proxy', 18793, 18794)];
const TERMINAL_PORT = portOf('terminal', 'web-terminal', 7681);
const CHROMIUM_PORT = portOf('chromium', 'cdp', 9222);
const DEFAULT_METRICS_PORT = 9090;

export const hasMetrics = ({ observability }: InstanceSpec): boolean => observability?.metrics?.enabled !== false;

/** The ports that an instance has under its settings. */
export function rolePorts(spec: InstanceSpec): RolePort[] {
  const ports = [...(spec.gateway?.enabled === false ? DIRECT_PORTS : PROXIED_PORTS)];
  if (spec.webTerminal?.enabled) ports.push(TERMINAL_PORT);
  if (spec.chromium?.enabled) ports.push(CHROMIUM_PORT);
  if (hasMetrics(spec))
    ports.push(portOf('metrics', 'metrics', spec.observability?.metrics?.port ?? DEFAULT_METRICS_PORT));
  return ports;
}

export function rolePort(spec: InstanceSpec, role: PortRole): RolePort | undefined {
  return rolePorts(spec).find((port) => port.role === role);
}

const asServicePort = ({ role, servicePort, podPort }: RolePort): ServicePort<number> => ({
  name: role === 'terminal' ? TERMINAL_PORT.name : role,
  protocol: 'TCP',
  port: servicePort,
  targetPort: podPort,
});

/** The ports that the ingress allowlists open. Custom Service ports replace the usual ones. */
export function applicationPorts(spec: InstanceSpec): ServicePort<number>[] {
  const custom = spec.networking?.service?.ports;
  if (custom?.length) {
    return custom.map(({ name, protocol = 'TCP', port, targetPort = port }) => ({ name, protocol, port, targetPort }));
  }
  return rolePorts(spec)
    .filter(({ role }) => role !== 'metrics')
    .map(asServicePort);
}

/** The ports of the instance's Service. The metrics port is left out where another has its name or number. */
export function servicePorts(spec: InstanceSpec): ServicePort<number>[] {
  const [ports, metrics] = [applicationPorts(spec), rolePort(spec, 'metrics')];
  if (!metrics || ports.some(({ name, port }) => name === metrics.name || port === metrics.servicePort)) return ports;
  return [...ports, asServicePort(metrics)];
}

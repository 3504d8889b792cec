import type { Located } from '../../../data/findings/place';
import { describeType, valueAt } from '../../../data/values';
import { rolePort } from '../../../operator/pods';
import { inTurn, type Rule } from '../../rule';
import { eachAgent, variableOf, type Agent } from './agent-config';

const PORT = rolePort({}, 'gateway')?.servicePort;
const VARIABLE = 'OPENCLAW_GATEWAY_PORT';
const PORT_PATH = ['gateway', 'port'];
const TLS_PATH = ['gateway', 'tls', 'enabled'];
const FAULT = `moves the gateway off port ${String(PORT)}, the only one that the proxy, the probes and the Service reach, so the pod is never ready. Remove it. For another port on the Service, use spec.networking.service.ports.`;

function portVariable(agent: Pick<Agent, 'instance' | 'context'>): Located<number> | undefined {
  const variable = variableOf(agent.instance, agent.context, VARIABLE);
  const value = Number(variable?.value.value);
  return variable && value > 0 ? { value, origin: variable.origin } : undefined;
}

/** The variable wins over the config, so it is checked even where the config is not in the render. */
const checkVariables: Rule['check'] = (context, report) => {
  for (const instance of context.environment.instances) {
    const port = portVariable({ instance, context });
    if (port && port.value !== PORT)
      report({ subject: instance.id, place: port.origin('value'), message: `${VARIABLE} ${FAULT}` });
  }
};

function checkPort(agent: Agent): void {
  const port = valueAt(agent.config.value, PORT_PATH);
  if (typeof port === 'number' && port !== PORT && !portVariable(agent)) agent.flag(PORT_PATH, FAULT);
  // With a schema, agent-config reports the type.
  if (typeof port === 'string' && !agent.instance.configSchema) {
    const fault = `is ${describeType(port)}, and the agent exits unless it is a number. A variable stays text too. Remove it.`;
    agent.flag(PORT_PATH, fault, 'error');
  }
}

function checkTls({ instance, config, flag }: Agent): void {
  if (valueAt(config.value, TLS_PATH) !== true) return;
  const { liveness, readiness, startup } = instance.spec.probes ?? {};
  if ([liveness, readiness, startup].every((probe) => probe?.enabled === false)) return;
  flag(
    TLS_PATH,
    "makes the gateway's port take only TLS, and the operator's probes call it with plain HTTP, so they always fail. Remove it, and end TLS at the Ingress or Gateway.",
  );
}

export const gatewayPort: Rule = {
  id: 'gateway-port',
  severity: 'warning',
  description: `\`gateway.port\` or \`${VARIABLE}\` moves the gateway away from the port that the operator's proxy and probes call, or \`gateway.tls\` makes that port refuse their plain HTTP. A port written as text is an error.`,
  check: inTurn(checkVariables, eachAgent(checkPort), eachAgent(checkTls)),
};

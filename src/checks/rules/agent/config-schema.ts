import { errorMessage } from '../../../data/findings/command-error';
import { formatPath, isWithin, type Path } from '../../../data/findings/place';
import { closest } from '../../../data/findings/suggest';
import { series } from '../../../data/findings/wording';
import { valueAt, type Data } from '../../../data/values';
import { enumMessage, typeMessage } from '../../../kube/schema/keywords';
import type { Schema } from '../../../kube/schema/schema';
import { unknownFieldFix } from '../../../kube/schema/unknown-field';
import {
  agentVersionOf,
  isReferenceWithoutProvider,
  MIGRATES_SINCE,
  NEWEST_TRIED_AGENT,
  TOKEN_PATH,
  withAdditions,
} from '../../../operator/agent';
import { compareVersions } from '../../../operator/versions';
import { agentRule, mayComeFromElsewhere, type Agent } from './agent-config';
import { AGENT_LIST, withAgentList } from './agent-list';
import { BIND_PATH, RETIRED_BINDS } from './gateway-bind';
import { isTokenReplaced } from './gateway-token-replaced';
import { schemaFaults, type SchemaFault } from './schema-faults';

/** Keys of other programs' configs that people paste in. */
const KNOWN_MISTAKES: Readonly<Record<string, string>> = { mcpServers: 'Did you mean mcp.servers?' };

function wordsFor(fault: SchemaFault, schema: Data): string {
  switch (fault.kind) {
    case 'unknown': {
      const key = String(fault.path.at(-1));
      const here: Schema = {
        properties: Object.fromEntries(fault.known.map((known) => [known, {}])),
        ...(fault.path.length === 1 && { nonFields: KNOWN_MISTAKES }),
      };
      // The same key is in many places of a schema this large, so a near miss is the better guess.
      const root = closest(key, fault.known) === undefined ? schema : here;
      return `is not a key of this agent's config, so the agent exits, unless it can migrate the key. ${unknownFieldFix(key, here, root, fault.path.slice(0, -1))}`;
    }
    case 'missing':
      return 'is missing, and the agent requires it. Add it.';
    case 'type':
      return typeMessage(fault.value, fault.allowed.filter((type) => type !== 'null') as Schema['type'][]);
    case 'choice':
      return enumMessage(fault.value, fault.allowed) ?? '';
    case 'other':
      return `${fault.message.replace('NOT', 'not')}, or the agent exits. Correct it.`;
  }
}

/** What the agent takes after all, or another rule explains better. */
function isLeftOut({ kind, path, value }: SchemaFault, { config }: Agent): boolean {
  return (
    (kind === 'unknown' && path.length === AGENT_LIST.length && isWithin(path, AGENT_LIST)) ||
    (isWithin(path, BIND_PATH) && RETIRED_BINDS.has(value)) ||
    (isWithin(path, TOKEN_PATH) && isTokenReplaced(config)) ||
    (kind === 'missing' && isReferenceWithoutProvider(valueAt(config.value, path.slice(0, -1))))
  );
}

function checkAdditions(faults: readonly SchemaFault[], { instance, flagAt }: Agent): void {
  const version = agentVersionOf(instance.spec);
  // For these agents, the release's own rules say more.
  if (version !== undefined && compareVersions(version, NEWEST_TRIED_AGENT) <= 0) return;
  const pathsOf = (isMissing: boolean): string =>
    series(
      faults.filter(({ kind }) => (kind === 'missing') === isMissing).map(({ path }) => formatPath(path)),
      'and',
    );
  const [missing, refused, place] = [pathsOf(true), pathsOf(false), instance.origin('agentSchema')];
  const operator = `Operator ${instance.operator.version}`;
  if (missing) {
    flagAt(place, `${operator} adds settings without ${missing}, which this agent requires. Set each in its config.`);
  }
  if (refused) {
    const message = `${operator} adds ${refused}, which this agent's schema does not take. Agents from ${MIGRATES_SINCE} migrate a retired key as they start, and earlier ones exit.`;
    flagAt(place, message, 'info');
  }
}

export const configSchema = agentRule({
  id: 'agent-config',
  severity: 'error',
  description:
    "The agent's config, in `raw` or in a ConfigMap of the render, does not fit the schema that `agentSchema` names, so the agent exits as it starts. A key that is missing is a warning where it may come from the volume or an included file. Waive it for a retired key that the agent migrates.",
  check(agent) {
    const { instance, config, flag, flagAt } = agent;
    const schema = instance.configSchema && withAgentList(instance.configSchema);
    if (!schema) return;
    const { spec, operator } = instance;
    const complete = config.isJson ? withAdditions(config.value, spec, operator.release.changes) : config.value;
    let faults: SchemaFault[];
    try {
      faults = schemaFaults(schema, complete).filter((fault) => !isLeftOut(fault, agent));
    } catch (error) {
      flagAt(instance.origin('agentSchema'), `The schema is broken: ${errorMessage(error)}. Export it again.`);
      return;
    }
    const holderOf = ({ kind, path }: SchemaFault): Path => (kind === 'missing' ? path.slice(0, -1) : path);
    const isWritten = (fault: SchemaFault): boolean => valueAt(config.value, holderOf(fault)) !== undefined;
    for (const fault of faults.filter(isWritten)) {
      const isUnsure = fault.kind === 'missing' && mayComeFromElsewhere(agent, fault.path);
      flag(fault.path, wordsFor(fault, schema), isUnsure ? 'warning' : 'error');
    }
    checkAdditions(
      faults.filter((fault) => !isWritten(fault)),
      agent,
    );
  },
});

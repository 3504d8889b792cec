import { oncePer } from '../../../data/memoize';
import { isData, valueAt, type Data } from '../../../data/values';

/** The agent still takes this older form of `agents.entries`, which its schema leaves out. */
export const AGENT_LIST = ['agents', 'list'];

function withField(node: unknown, key: string, field: unknown): Data {
  const map = isData(node) ? node : {};
  return { ...map, properties: { ...(isData(map.properties) && map.properties), [key]: field } };
}

/** The schema with that list put back: the agent makes an entry of each item, and then checks it as one. */
export const withAgentList = oncePer((schema: Data): Data => {
  const agents = valueAt(schema, ['properties', 'agents']);
  const entry = valueAt(agents, ['properties', 'entries', 'additionalProperties']);
  if (!isData(entry) || valueAt(agents, ['properties', 'list'])) return schema;
  const list = { type: 'array', items: withField(entry, 'id', { type: 'string' }) };
  return withField(schema, 'agents', withField(agents, 'list', list));
});

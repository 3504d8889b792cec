import type * as Json5 from 'json5';
import { formatPath, within, type Located, type Path, type Place } from '../data/findings/place';
import { cached, oncePer } from '../data/memoize';
import { describeType, isData, textAt, type Data } from '../data/values';
import type { LocatedObject } from '../kube/validate';
import { AGENT_CONFIG_FILE } from '../operator/admission';
import { load } from './load/on-demand';
import type { ResolvedInstance } from './model';

/** Looks up one of the user's own objects in the render. */
export type FindObject = (kind: string, namespace: string | undefined, name: string) => LocatedObject | undefined;

/** An agent's own config, as the user wrote it. */
export interface AgentConfig extends Located<Data> {
  /** How a message names a path in it. */
  readonly nameOf: (path: Path) => string;
  /** The operator reads only JSON, and adds nothing to a config that needs JSON5. */
  readonly isJson: boolean;
}

/** The text of a ConfigMap that an instance names as its config: what it holds, or why it holds nothing. */
export type ConfigText = { readonly name: string; readonly place: Place } & (
  { readonly config: AgentConfig } | { readonly reason: string }
);

function parse(text: string): { value: unknown; isJson: boolean } {
  try {
    // The operator takes no text for an empty map.
    return { value: JSON.parse(text || '{}'), isJson: true };
  } catch {
    return { value: (load('json5') as typeof Json5).parse(text), isJson: false };
  }
}

function read({ object, origin }: LocatedObject, key: string, text: string): ConfigText {
  const [name, place] = [`${key} of the ConfigMap ${object.metadata.name}`, origin('data', key)];
  try {
    const { value, isJson } = parse(text);
    if (!isData(value)) return { name, place, reason: `is ${describeType(value)}, and must be a map in braces.` };
    const nameOf = (path: Path): string => (path.length > 0 ? `In ${name}, ${formatPath(path)}` : name);
    return { name, place, config: { value, origin: () => place, nameOf, isJson } };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const cause = error.message.replace(/^JSON5: (.*) at (\d+):(\d+)$/s, '$1 at line $2, column $3 of its text');
    return { name, place, reason: `is not valid JSON: ${cause}. Check the quotes, commas and brackets up to there.` };
  }
}

/** A whole fleet may share one ConfigMap. */
const textsIn = oncePer<LocatedObject, Map<string, ConfigText>>(() => new Map());

export function configTextIn(
  { spec, namespace }: Pick<ResolvedInstance, 'spec' | 'namespace'>,
  find: FindObject,
): ConfigText | undefined {
  if (!spec.config?.configMapRef) return undefined;
  const { name, key = AGENT_CONFIG_FILE } = spec.config.configMapRef;
  const configMap = find('ConfigMap', namespace, name);
  const text = textAt(configMap?.object, ['data', key]);
  return configMap && text !== undefined
    ? cached(textsIn(configMap), key, () => read(configMap, key, text))
    : undefined;
}

const RAW = ['spec', 'config', 'raw'];
const nameInRaw = (path: Path): string => formatPath([...RAW, ...path]);

/** From `raw`, or from a ConfigMap of the render. Undefined if it is elsewhere, or does not parse. */
export function agentConfigIn(instance: ResolvedInstance, find: FindObject): AgentConfig | undefined {
  const { configMapRef, raw = {} } = instance.spec.config ?? {};
  if (!configMapRef) return { value: raw, origin: within(instance.origin, ...RAW), nameOf: nameInRaw, isJson: true };
  const text = configTextIn(instance, find);
  return text && 'config' in text ? text.config : undefined;
}

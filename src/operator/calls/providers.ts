import type { Path } from '../../data/findings/place';
import { quote } from '../../data/findings/wording';
import { isData, isList, textAt, valueAt } from '../../data/values';
import { isDnsLabel } from '../../kube/names';
import {
  blocksAt,
  callsToUrl,
  callTo,
  causeAt,
  variableNamed,
  type AgentSettings,
  type Call,
  type Cause,
} from './call';

/** By the id that stands before the slash in a model's name. Each variable is `PREFIX_API_KEY` or `PREFIX_BASE_URL`. */
const PROVIDERS: ReadonlyMap<string, { readonly host: string; readonly prefixes: readonly string[] }> = new Map(
  Object.entries({
    anthropic: { host: 'api.anthropic.com', prefixes: ['ANTHROPIC'] },
    openai: { host: 'api.openai.com', prefixes: ['OPENAI'] },
    google: { host: 'generativelanguage.googleapis.com', prefixes: ['GEMINI', 'GOOGLE'] },
    openrouter: { host: 'openrouter.ai', prefixes: ['OPENROUTER'] },
    xai: { host: 'api.x.ai', prefixes: ['XAI'] },
    together: { host: 'api.together.xyz', prefixes: ['TOGETHER'] },
    mistral: { host: 'api.mistral.ai', prefixes: ['MISTRAL'] },
    groq: { host: 'api.groq.com', prefixes: ['GROQ'] },
    deepseek: { host: 'api.deepseek.com', prefixes: ['DEEPSEEK'] },
    cohere: { host: 'api.cohere.ai', prefixes: ['COHERE'] },
    fireworks: { host: 'api.fireworks.ai', prefixes: ['FIREWORKS'] },
  }),
);

const BEDROCK = 'amazon-bedrock';
/** Without a base URL, these run in the pod. */
const LOCAL_PROVIDERS = ['ollama'];
const PROVIDERS_PATH = ['models', 'providers'];

type Mention = readonly [provider: string, cause: Cause];

function providerOf(variable: string, suffix: string): string | undefined {
  return [...PROVIDERS].find(([, { prefixes }]) => prefixes.some((prefix) => variable === prefix + suffix))?.[0];
}

/** Each `provider/model` in a setting for a model, at any depth. */
function modelsBelow(value: unknown, path: Path, isModel = false): [name: string, path: Path][] {
  if (typeof value === 'string') return isModel && value.includes('/') ? [[value, path]] : [];
  if (isList(value)) return value.flatMap((item, index) => modelsBelow(item, [...path, index], isModel));
  if (!isData(value)) return [];
  return Object.entries(value).flatMap(([key, child]) =>
    path.at(-1) === 'models'
      ? modelsBelow(key, [...path, key], true)
      : modelsBelow(child, [...path, key], isModel || /model$/i.test(key)),
  );
}

function mentionsIn(settings: AgentSettings): Mention[] {
  const { variables, config } = settings;
  return [
    ...modelsBelow(config.value.agents, ['agents']).map(([name, path]): Mention => [
      name.slice(0, name.indexOf('/')),
      causeAt(settings, path),
    ]),
    ...blocksAt(settings, PROVIDERS_PATH).map(([id]): Mention => [id, causeAt(settings, [...PROVIDERS_PATH, id])]),
    ...blocksAt(settings, ['auth', 'profiles']).flatMap(([name, { provider }]): Mention[] =>
      typeof provider === 'string' ? [[provider, causeAt(settings, ['auth', 'profiles', name, 'provider'])]] : [],
    ),
    ...variables.flatMap((variable): Mention[] => {
      const id = providerOf(variable.name, '_API_KEY');
      return id === undefined ? [] : [[id, variable]];
    }),
  ];
}

function callsToProvider([id, cause]: Mention, settings: AgentSettings): Call[] {
  const [service, urlPath] = [`the provider ${isDnsLabel(id) ? id : quote(id)}`, [...PROVIDERS_PATH, id, 'baseUrl']];
  const baseUrl = textAt(settings.config.value, urlPath);
  if (baseUrl !== undefined) return callsToUrl(causeAt(settings, urlPath), service, baseUrl, settings);
  if (LOCAL_PROVIDERS.includes(id)) return [];
  if (id === BEDROCK) {
    const region = variableNamed(settings, 'AWS_REGION', 'AWS_DEFAULT_REGION')?.value ?? '';
    const hosts = isDnsLabel(region) ? [`bedrock-runtime.${region}.amazonaws.com`] : [];
    return [callTo(cause, service, hosts, 'set AWS_REGION in spec.env')];
  }
  const host = PROVIDERS.get(id)?.host;
  return [
    callTo(cause, service, host === undefined ? [] : [host], 'give the provider a baseUrl under models.providers'),
  ];
}

/** The calls that variables imply: to a provider's base URL, and to the unknown service of any other API key. */
function callsForVariables(settings: AgentSettings): Call[] {
  const providers = JSON.stringify(valueAt(settings.config.value, PROVIDERS_PATH) ?? {});
  return settings.variables.flatMap((variable) => {
    const { name, value } = variable;
    if (name === 'AZURE_OPENAI_ENDPOINT' || providerOf(name, '_BASE_URL'))
      return callsToUrl(variable, 'a model provider', value, settings);
    const isAccountedFor =
      providerOf(name, '_API_KEY') !== undefined ||
      providers.includes(name) ||
      LOCAL_PROVIDERS.some((id) => name.startsWith(id.toUpperCase())) ||
      (name === 'AZURE_OPENAI_API_KEY' && variableNamed(settings, 'AZURE_OPENAI_ENDPOINT'));
    return /^\w+_API_KEY$/.test(name) && !isAccountedFor ? [callTo(variable, 'the service of that key', [])] : [];
  });
}

/** The calls to model providers, each put down to the first setting that names it. Undefined if none is named. */
export function providerCalls(settings: AgentSettings): Call[] | undefined {
  const mentions = mentionsIn(settings).filter(
    ([id], index, all) => all.findIndex(([other]) => other === id) === index,
  );
  const calls = [...mentions.flatMap((mention) => callsToProvider(mention, settings)), ...callsForVariables(settings)];
  return mentions.length > 0 || calls.length > 0 ? calls : undefined;
}

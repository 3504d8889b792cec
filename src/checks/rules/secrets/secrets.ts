import type { RenderedObject } from '../../../config/model';
import { formatPath, type Path, type PathStep } from '../../../data/findings/place';
import { remembering } from '../../../data/memoize';
import { isData, isList, textAt, type Data } from '../../../data/values';
import { isCrd, type KubeObject } from '../../../kube/object';
import { eachObject, inTurn, objectRule, type Rule } from '../../rule';
import { isLiteral, secretIn, suspicionOf } from './secret-text';

interface FoundSecret {
  readonly path: Path;
  /** What it is, with no part of its value. */
  readonly what: string;
  /** The environment variable that it is the value of. */
  readonly variable: string | undefined;
}

/** Below these, as in a ConfigMap, keys are a program's own settings and not Kubernetes fields. */
const SETTINGS = new Set(['raw', 'env', 'extraEnv']);
/** Labels are no place for a value, and a SealedSecret's data is encrypted. In `raw` they are keys like any other. */
const SKIPPED = new Set(['labels', 'matchLabels', 'encryptedData']);
const FLAG = /^--[\w-]+$/;
/** Nothing shorter is a secret unless its name says so. */
const SHORTEST_SECRET = 10;

const isPasswordName = remembering((name) => /passw(or)?d$/i.test(name));
const isListOfKeys = remembering((name) => /^api_?keys$/i.test(name));
const secretByShape = remembering((text) => secretIn(text, 'no'));

function secretUnder(name: string, value: string | number, isSetting: boolean): string | undefined {
  // Under any other name, a number is a count or a limit.
  if (isPasswordName(name) && /^\d{4,}$/.test(String(value))) return 'a password';
  if (typeof value === 'number') return undefined;
  const suspicion = suspicionOf(name, isSetting);
  if (suspicion !== 'no') return secretIn(value, suspicion);
  return value.length < SHORTEST_SECRET ? undefined : secretByShape(value);
}

/** Every text in an object, or in a part of a config, that is or holds a secret. */
function findSecrets(root: unknown): FoundSecret[] {
  const found: FoundSecret[] = [];
  const path: PathStep[] = [];

  function visit(value: unknown, name: string, isSetting: boolean, variable?: string): void {
    if (typeof value === 'string' || typeof value === 'number') {
      const what = secretUnder(name, value, isSetting);
      if (what) found.push({ path: [...path], what, variable });
    } else if (isList(value)) visitList(value, name, isSetting);
    else if (isData(value)) visitMap(value, name, isSetting);
  }

  function visitList(list: readonly unknown[], name: string, isSetting: boolean): void {
    list.forEach((item, index) => {
      const before = list[index - 1];
      const isFlagValue =
        typeof before === 'string' && FLAG.test(before) && typeof item === 'string' && !item.startsWith('-');
      path.push(index);
      visit(item, isFlagValue ? before : name, isSetting && !isFlagValue);
      path.pop();
    });
  }

  function visitMap(map: Data, name: string, isSetting: boolean): void {
    const holdsKeys = isListOfKeys(name) && map.source === undefined;
    for (const key in map) {
      if (SKIPPED.has(key) && !path.includes('raw')) continue;
      const variable = key === 'value' && typeof map.name === 'string' ? map.name : undefined;
      path.push(key);
      visit(
        map[key],
        variable ?? (holdsKeys ? name : key),
        key !== 'annotations' && (isSetting || SETTINGS.has(key)),
        variable,
      );
      path.pop();
    }
  }

  visit(root, '', textAt(root, ['kind']) === 'ConfigMap');
  return found;
}

const DATA_FIELDS = ['data', 'stringData'];

const isSecret = ({ apiVersion, kind }: KubeObject): boolean => kind === 'Secret' && apiVersion === 'v1';

function isSecretData(object: KubeObject, field: PathStep | undefined): boolean {
  return isSecret(object) && DATA_FIELDS.includes(String(field));
}

const holdsValue = (value: unknown): boolean => (typeof value === 'string' ? isLiteral(value) : value !== null);

const secretData = objectRule({
  id: 'secret-data',
  severity: 'error',
  description:
    'A `Secret` has `data` or `stringData`, which would be committed. Base64 hides nothing. An empty value, or a placeholder that a plugin fills in, is fine. The finding never shows the value.',
  select: ({ objects }) => objects.filter(({ object }) => isSecret(object)),
  check({ object }, flag) {
    for (const field of DATA_FIELDS) {
      const data = object[field] ?? {};
      const keys = isData(data) ? Object.keys(data).filter((key) => holdsValue(data[key])) : undefined;
      for (const path of keys?.map((key) => [field, key]) ?? [[field]]) {
        flag(
          path,
          `This Secret's ${formatPath(path)} would be committed, readable to anyone with the repository. Make the Secret outside Git, or include a SealedSecret or ExternalSecret. If it was ever pushed, replace the value.`,
        );
      }
    }
  },
});

/** An instance's policies hold only names and addresses, and a CRD only describes values. */
const mayHoldSecret = ({ role, instance, object }: RenderedObject): boolean =>
  instance ? role === 'instance' : !isCrd(object);

function fixFor({ path, variable }: FoundSecret): string {
  if (path.includes('raw')) return 'Write ${NAME} there, and give the agent NAME from a Secret through envFrom.';
  return variable === undefined
    ? 'Move it to a Secret that is made outside Git.'
    : 'Take it from a Secret, with valueFrom.secretKeyRef.';
}

function messageFor(secret: FoundSecret): string {
  const { path, what, variable } = secret;
  // A name that is not a plain word could be the secret itself, pasted in the wrong place.
  const label = variable !== undefined && /^[\w.-]{1,64}$/.test(variable) ? ` (${variable})` : '';
  return `${formatPath(path)}${label} holds ${what} in plain text, which would be committed. ${fixFor(secret)} If it was ever pushed, replace it.`;
}

const checkObjects = eachObject(
  ({ objects }) => objects.filter(mayHoldSecret),
  ({ object }, flag) => {
    for (const secret of findSecrets(object))
      if (!isSecretData(object, secret.path[0])) flag(secret.path, messageFor(secret));
  },
);

/** What is left out of the render is committed all the same, in the config. */
const checkDropped: Rule['check'] = ({ environment }, report) => {
  for (const { value, origin, subject } of environment.dropped ?? []) {
    for (const secret of findSecrets(value))
      report({ subject, place: origin(...secret.path), message: messageFor(secret) });
  }
};

const plainTextSecret: Rule = {
  id: 'plain-text-secret',
  severity: 'error',
  description:
    'An API key, token, password or private key would be committed: in `env`, `config.raw`, a workspace file, a ConfigMap, an annotation, a command line or a URL. It is known by its name or by its shape, so this is a net and not a proof. `${NAME}`, `$(NAME)` and `{source: env, provider: default, id: NAME}` are fine, and so are a placeholder such as `REPLACE_ME` and a script that only names a key. The finding never shows the value. Waive a false alarm with its `path`, so that a real key beside it is still found.',
  check: inTurn(checkObjects, checkDropped),
};

export const SECRET_RULES: readonly Rule[] = [plainTextSecret, secretData];

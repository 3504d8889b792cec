import type { Path, PathStep } from '../../../data/findings/place';
import { remembering } from '../../../data/memoize';
import { isData, isList, textAt, type Data } from '../../../data/values';
import { suspicionOf } from './secret-names';
import { secretIn } from './secret-values';

export interface FoundSecret {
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
export function findSecrets(root: unknown): FoundSecret[] {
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

import type { RenderedObject, ResolvedOperator } from '../../../config/model';
import { formatPath, type PathStep } from '../../../data/findings/place';
import { isCrd } from '../../../kube/object';
import { objectRule } from '../../rule';

// A server-side apply sends JSON, and the API server reads that as YAML, which takes less.

/** JSON leaves these unescaped. YAML refuses them all but U+0085, which it takes for a line break and folds. */
const UNPRINTABLE = /[\u007f-\u009f\ufffe\uffff]/;

/** YAML's limit, for a key with its quotes and escapes. */
const MAX_KEY_LENGTH = 1024;
const ESCAPED_BY_GO = /[<>&\u2028\u2029]/g;
const LONGEST_ESCAPE = '\\u0000';

function characterFault(text: string): string | undefined {
  const code = UNPRINTABLE.exec(text)?.[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  return (
    code &&
    `holds the character U+${code}, which a server-side apply such as Argo CD's refuses or turns into a space. Remove it: it often comes from text saved in the wrong encoding.`
  );
}

function keyFault(key: string): string | undefined {
  const isTooLong =
    (key.length + 1) * LONGEST_ESCAPE.length > MAX_KEY_LENGTH &&
    Array.from(JSON.stringify(key).replace(ESCAPED_BY_GO, LONGEST_ESCAPE)).length > MAX_KEY_LENGTH;
  return isTooLong ? "has a key that is too long for a server-side apply such as Argo CD's. Shorten it." : undefined;
}

function firstFault(value: unknown): { fault: string; path: PathStep[] } | undefined {
  if (typeof value === 'string') {
    const fault = characterFault(value);
    return fault === undefined ? undefined : { fault, path: [] };
  }
  if (typeof value !== 'object' || value === null) return undefined;
  for (const key in value) {
    const fault = keyFault(key);
    if (fault !== undefined) return { fault, path: [] };
    const found = firstFault(key) ?? firstFault((value as Record<string, unknown>)[key]);
    if (found) return { ...found, path: [Array.isArray(value) ? Number(key) : key, ...found.path] };
  }
  return undefined;
}

/** An instance's policies hold only names and addresses, and the built-in CRDs only our own words. */
function holdsFreeText({ role, object, unedited }: RenderedObject, { suppliedCrds }: ResolvedOperator): boolean {
  if (role === 'operator' && isCrd(object) && !unedited) return suppliedCrds.length > 0;
  return role !== 'base' && role !== 'metrics' && role !== 'supplemental';
}

export const textNotApplied = objectRule({
  id: 'text-not-applied',
  severity: 'warning',
  description: 'A control character, or a key of over 1,022 characters, which a server-side apply refuses or changes.',
  select: ({ objects, environment }) => objects.filter((rendered) => holdsFreeText(rendered, environment.operator)),
  check({ object }, flag) {
    const found = firstFault(object);
    if (found) flag(found.path, `${formatPath(found.path)} ${found.fault}`);
  },
});

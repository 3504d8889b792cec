import { formatPath, type PathStep } from '../../../findings/place';
import { objectRule } from '../../rule';

/**
 * A server-side apply sends JSON, in which these are not escaped, and the API server reads it as YAML.
 * That refuses them all but U+0085, which it takes for a line break and folds.
 */
const NOT_APPLIED = /[\u007f-\u009f\ufffe\uffff]/;

function firstIn(value: unknown): { character: string; path: PathStep[] } | undefined {
  if (typeof value === 'string') {
    const character = NOT_APPLIED.exec(value)?.[0];
    return character === undefined ? undefined : { character, path: [] };
  }
  if (typeof value !== 'object' || value === null) return undefined;
  for (const key in value) {
    const found = firstIn(key) ?? firstIn((value as Record<string, unknown>)[key]);
    if (found) return { ...found, path: [Array.isArray(value) ? Number(key) : key, ...found.path] };
  }
  return undefined;
}

export const characterNotApplied = objectRule({
  id: 'character-not-applied',
  severity: 'warning',
  description: 'Text holds a control character that a server-side apply refuses or turns into a space.',
  select: ({ objects }) => objects.filter(({ role }) => !['base', 'metrics', 'supplemental'].includes(role)),
  check({ object }, flag) {
    const found = firstIn(object);
    if (!found) return;
    const code = found.character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
    flag(
      found.path,
      `${formatPath(found.path)} holds the character U+${code}, which a server-side apply such as Argo CD's refuses or turns into a space. Remove it: it often comes from text saved in the wrong encoding.`,
    );
  },
});

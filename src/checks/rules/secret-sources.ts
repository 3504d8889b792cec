import { quote } from '../../data/findings/wording';
import { append, distinct } from '../../data/groups';
import { textAt } from '../../data/values';
import { qualifiedName } from '../../kube/object';
import { GATEWAY_TOKEN_SUFFIX } from '../../operator/derived-names';
import { ownersIn } from '../../plan/change';
import { pathsOfSecret, secretFieldsIn, secretsReadBy } from '../../plan/secret-sources';
import { flagFor, type Rule } from '../rule';
import { planRule } from './data';

// Whether the Secrets that pods read will be there. One that has no source in the render may be made outside Git.

/** Shorter names are near each other by chance. */
const SHORTEST_NAME = 4;
/** The API server takes no longer name. */
const LONGEST_NAME = 253;

/** A name, whole and less each one letter. Two names that are a slip apart share one, so a fleet needs no pairing. */
function spellingsOf(namespace: string, name: string): string[] {
  const letters = name.replace(/[-.]/g, '');
  if (letters.length < SHORTEST_NAME || name.length > LONGEST_NAME) return [];
  const shorter = Array.from(letters, (_, index) => letters.slice(0, index) + letters.slice(index + 1));
  return [letters, ...shorter].map((each) => `${namespace}/${each}`);
}

/** `keys-1` and `keys-2`, or `team-a` and `team-b`, are of one series, and neither is a slip. */
const seriesOf = (name: string): string => name.replace(/\d+|\b[a-z]\b/g, '#');

const checkNearNames: Rule['check'] = (context, report) => {
  const { cluster } = context;
  const sourced = new Map<string, string[]>();
  for (const { namespace, name } of cluster.secrets)
    for (const spelling of spellingsOf(namespace, name)) append(sourced, spelling, name);
  for (const owner of sourced.size > 0 ? ownersIn(cluster).values() : []) {
    const { object, namespace, instance } = owner;
    const flag = flagFor(report, qualifiedName(object.metadata), cluster.originOf(object));
    const spec = instance?.spec ?? object.spec;
    for (const name of distinct(secretFieldsIn(spec).flatMap((path) => textAt(spec, path) ?? []))) {
      const isOperators = instance && name === instance.name + GATEWAY_TOKEN_SUFFIX;
      if (isOperators || cluster.secretOrSource(namespace, name)) continue;
      const near = spellingsOf(namespace, name)
        .flatMap((spelling) => sourced.get(spelling) ?? [])
        .find((other) => seriesOf(other) !== seriesOf(name));
      if (near === undefined || !secretsReadBy(owner).includes(name)) continue;
      flag(
        pathsOfSecret(owner, name)[0] ?? ['spec'],
        `Reads the Secret ${quote(name)}, which has no source in the render, while ${near} has one. Did you mean ${near}? If it is another Secret, made outside Git, waive this with its path.`,
      );
    }
  }
};

export const SECRET_SOURCE_RULES: readonly Rule[] = [
  planRule({
    id: 'secret-source-removed',
    severity: 'warning',
    description:
      'A pod reads a Secret that had a source in the last render and has none now. A source is the Secret itself, an ExternalSecret, a SealedSecret, a Certificate, a VaultStaticSecret, a VaultDynamicSecret or a OnePasswordItem.',
    misses: ['include', 'objects', 'apiVersion'],
  }),
  {
    id: 'misspelt-secret',
    severity: 'warning',
    description:
      'A pod reads a Secret that has no source in the render, and whose name is nearly that of one in its namespace that has. Names that differ only in a number or a lone letter do not count. If both Secrets are real, waive it with its `path`.',
    check: checkNearNames,
  },
];

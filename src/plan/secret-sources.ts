import type { Path } from '../data/findings/place';
import { distinct } from '../data/groups';
import { listAt, pathsWhere, textAt } from '../data/values';
import { perOwner, templateOf, type Change, type EffectReader, type OwnerChange, type PodOwner } from './change';
import type { Outcome } from './effect';
import { usesOf } from './secret';

/** The names of the Secrets that a pod reads, or that its images are pulled with. */
export function secretsReadBy(owner: PodOwner): string[] {
  const pulls =
    owner.instance?.spec.image?.pullSecrets ?? listAt(templateOf(owner.object), ['spec', 'imagePullSecrets']);
  return distinct([...usesOf(owner), ...pulls].flatMap((each) => textAt(each, ['name']) ?? []));
}

/** The fields of a value that may name a Secret. To find them is quicker than to work out a pod. */
export const secretFieldsIn = (value: unknown): Path[] =>
  pathsWhere(value, (each, path) => typeof each === 'string' && /secret/i.test(path.slice(-3).join()));

export const pathsOfSecret = ({ object }: PodOwner, name: string): Path[] =>
  secretFieldsIn(object).filter((path) => textAt(object, path) === name);

function lostSources({ owner }: OwnerChange, { before, after }: Change): Outcome[] {
  return secretsReadBy(owner).flatMap((name) => {
    const [was, is] = [before, after].map((cluster) => cluster.secretOrSource(owner.namespace, name));
    if (!was || is) return [];
    return {
      paths: pathsOfSecret(owner, name),
      message: `Reads the Secret ${name}, which loses its source: the ${was.kind} ${was.metadata.name} no longer gives it. Once that Secret is deleted, a new pod lacks its keys or cannot start.`,
      fix: 'Put the source back, stop reading the Secret, or make it outside Git before you sync.',
    };
  });
}

export const SECRET_SOURCES: EffectReader = {
  id: 'secret-source-removed',
  kind: 'secret',
  reads: [
    (change) => {
      const { before, after } = change;
      const isAnyLost = before.secrets.some(({ namespace, name }) => !after.secretOrSource(namespace, name));
      return isAnyLost ? perOwner(lostSources)(change) : [];
    },
  ],
};

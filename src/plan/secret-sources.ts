import type { Path } from '../data/findings/place';
import { distinct } from '../data/groups';
import { listAt, pathsWhere, textAt } from '../data/values';
import { perOwner, templateOf, type Change, type EffectReader, type OwnerChange, type PodOwner } from './change';
import { onlyIf, type Outcome } from './effect';
import { usesOf } from './secret';

/** The names of the Secrets that a pod reads, or that its images are pulled with. */
export function secretsReadBy(owner: PodOwner): string[] {
  const pulls =
    owner.instance?.spec.image?.pullSecrets ?? listAt(templateOf(owner.object), ['spec', 'imagePullSecrets']);
  return distinct([...usesOf(owner), ...pulls].flatMap((each) => textAt(each, ['name']) ?? []));
}

/** The fields of an object that name a Secret. */
export const pathsOfSecret = ({ object }: PodOwner, name: string): Path[] =>
  pathsWhere(object, (value, path) => value === name && /secret/i.test(path.slice(-3).join()));

function lostSources({ owner }: OwnerChange, { before, after }: Change): Outcome[] {
  return secretsReadBy(owner).flatMap((name) => {
    const [was, is] = [before, after].map((cluster) => cluster.secretOrSource(owner.namespace, name));
    return onlyIf(was && !is, {
      paths: pathsOfSecret(owner, name),
      message: `Reads the Secret ${name}, which loses its source: the ${was?.kind} ${was?.metadata.name} no longer gives it. Once that Secret is deleted, a new pod lacks its keys or cannot start.`,
      fix: 'Put the source back, stop reading the Secret, or make it outside Git before you sync.',
    });
  });
}

export const SECRET_SOURCES: EffectReader = {
  id: 'secret-source-removed',
  kind: 'secret',
  reads: [perOwner(lostSources)],
};

import type { RenderedObject, Role } from '../../config/model';
import { groupBy } from '../../data/groups';
import { compareText } from '../../data/values';
import { headerFor } from '../../kube/comments';
import { DOCUMENT_SEPARATOR, yamlWriter } from '../../kube/yaml';

/** An instance comes after its policies, so that even a plain `kubectl apply` starts no pod without them. */
const ROLE_ORDER: Partial<Record<Role, number>> = { base: -3, metrics: -2, supplemental: -1, instance: 1 };

function compareObjects(
  { role: roleA, object: a }: RenderedObject,
  { role: roleB, object: b }: RenderedObject,
): number {
  return (
    (ROLE_ORDER[roleA] ?? 0) - (ROLE_ORDER[roleB] ?? 0) ||
    compareText(a.metadata.namespace ?? '', b.metadata.namespace ?? '') ||
    compareText(a.metadata.name, b.metadata.name) ||
    compareText(a.kind, b.kind) ||
    compareText(a.apiVersion, b.apiVersion)
  );
}

/** The text of each file, by its path below the environment's folder, in order. */
export function filesOf(environment: string, objects: readonly RenderedObject[]): Map<string, string> {
  const toYaml = yamlWriter();
  const groups = [...groupBy(objects, ({ file }) => file)].sort(([a], [b]) => compareText(a, b));
  return new Map(
    groups.map(([file, members]) => {
      const header = headerFor(`${environment}/${file}`);
      const documents = members
        .sort(compareObjects)
        .flatMap(({ object }, index) => [index === 0 ? header : DOCUMENT_SEPARATOR, toYaml(object)]);
      return [file, documents.join('')];
    }),
  );
}

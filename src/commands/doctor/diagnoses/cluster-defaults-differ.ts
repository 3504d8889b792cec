import type { ClusterDefaultsSpec, InstanceSpec } from '../../../../imports/openclaw';
import { valueAt } from '../../../data/values';
import type { KubeObject } from '../../../kube/object';
import { schemaAt } from '../../../kube/schema/schema';
import { CLUSTER_DEFAULTS_KIND, CLUSTER_DEFAULTS_NAME } from '../../../operator/kinds';
import { specWithEveryField } from '../../../operator/schema/later-fields';
import { someOf, type Diagnosis } from '../diagnosis';
import { specOf } from '../examination';
import { covers } from '../snapshot';
import { differingPaths } from '../spec-differences';

const SCHEMA = specWithEveryField(CLUSTER_DEFAULTS_KIND);
const VARIABLE = schemaAt(SCHEMA, ['env'])?.items ?? {};

function defaultsAmong(objects: readonly KubeObject[]): ClusterDefaultsSpec {
  const isRead = ({ kind, metadata }: KubeObject): boolean =>
    kind === CLUSTER_DEFAULTS_KIND && metadata.name === CLUSTER_DEFAULTS_NAME;
  return objects.find(isRead)?.spec ?? {};
}

/** The fields that an instance leaves to the defaults, and that two of them fill differently. */
function changedFields(a: ClusterDefaultsSpec, b: ClusterDefaultsSpec, instance: InstanceSpec): string[] {
  const fields = differingPaths({ ...a, env: undefined }, { ...b, env: undefined }, SCHEMA)
    .filter((path) => !valueAt(instance, path))
    .map((path) => path.join('.'));
  const named = ({ env }: ClusterDefaultsSpec, name: string): unknown => env?.find((entry) => entry.name === name);
  const variables = [...new Set([...(a.env ?? []), ...(b.env ?? [])].map(({ name }) => name))]
    .filter((name) => !named(instance, name))
    .filter((name) => differingPaths(named(a, name), named(b, name), VARIABLE).length > 0);
  return [...fields, ...variables.map((name) => `env ${name}`)];
}

export const clusterDefaultsDiffer: Diagnosis = {
  id: 'cluster-defaults-differ',
  severity: 'warning',
  description:
    'The live `OpenClawClusterDefaults` gives an instance other values than the committed one, or than none.',
  examine({ instances, committed, live: { clusterDefaults } }) {
    if (!covers(clusterDefaults)) return [];
    const written = defaultsAmong(committed.objects.map(({ object }) => object));
    const found = defaultsAmong(clusterDefaults.objects);
    return instances.flatMap(({ id, object, live }) => {
      const fields = changedFields(written, found, specOf(live ?? object));
      if (fields.length === 0) return [];
      return {
        subject: id,
        message: `The cluster's ${CLUSTER_DEFAULTS_KIND} is not what is committed, and changes ${someOf(fields)}. Put it under clusterDefaults and sync, or set these on the instance.`,
      };
    });
  },
};

import { withoutEmpty } from '../../data/values';
import type { KubeObject } from '../../kube/object';
import { RBAC_GROUP } from '../kinds';
import { commonLabels, serviceAccountName, type Installation } from './installation';
import { operatorRoles, type RoleSpec } from './roles';

function serviceAccount(installation: Installation): KubeObject {
  const { namespace, values } = installation;
  const { automount, annotations } = values.serviceAccount;
  const name = serviceAccountName(installation);
  return {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { name, namespace, labels: commonLabels(installation), ...withoutEmpty({ annotations }) },
    automountServiceAccountToken: automount ?? true,
  };
}

/** One rule to a resource, so that a diff shows each right that comes or goes by itself. */
function rulesOf({ permissions, urls = [] }: RoleSpec): object[] {
  return [
    ...permissions.flatMap(({ verbs, group, resources }) =>
      resources.map((resource) => ({ apiGroups: [group], resources: [resource], verbs })),
    ),
    ...urls.map((url) => ({ nonResourceURLs: [url], verbs: ['get'] })),
  ];
}

function roleWithBinding(spec: RoleSpec, installation: Installation): KubeObject[] {
  const { name, namespace, binding } = spec;
  const labels = commonLabels(installation);
  const [apiVersion, kind] = [`${RBAC_GROUP}/v1`, namespace === undefined ? 'ClusterRole' : 'Role'];
  const scope = withoutEmpty({ namespace });
  const role = {
    apiVersion,
    kind,
    metadata: { name, ...scope, labels: { ...labels, ...spec.labels } },
    rules: rulesOf(spec),
  };
  if (binding === undefined) return [role];
  return [
    role,
    {
      apiVersion,
      kind: `${kind}Binding`,
      metadata: { name: binding, ...scope, labels },
      roleRef: { apiGroup: RBAC_GROUP, kind, name },
      subjects: [{ kind: 'ServiceAccount', name: serviceAccountName(installation), namespace: installation.namespace }],
    },
  ];
}

/** The operator's ServiceAccount, roles and bindings. */
export function operatorRbac(installation: Installation): KubeObject[] {
  return [
    ...(installation.values.serviceAccount.create ? [serviceAccount(installation)] : []),
    ...operatorRoles(installation).flatMap((spec) => roleWithBinding(spec, installation)),
  ];
}

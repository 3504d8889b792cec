import type { DraftFinding, Report } from '../../data/findings/finding';
import { formatPath } from '../../data/findings/place';
import { valueAt } from '../../data/values';
import { groupOf, type KubeObject } from '../../kube/object';
import type { Schema } from '../../kube/schema/schema';
import { validate } from '../../kube/schema/validate';
import type { LocatedObject } from '../../kube/validate';
import { namespaceOf } from '../model';
import type { ForeignPolicy, Policy } from '../policy';
import {
  ADMIN_NETWORK_POLICY,
  BASELINE_ADMIN_NETWORK_POLICY,
  CLUSTER_NETWORK_POLICY,
  EKS_CLUSTER_NETWORK_POLICY,
} from './admin';
import { CILIUM_CLUSTERWIDE_NETWORK_POLICY, CILIUM_NETWORK_POLICY } from './cilium';
import { APPLICATION_NETWORK_POLICY } from './eks';
import { FQDN_NETWORK_POLICY } from './gke';
import { fieldsOf, type Reader, type ReaderContext } from './reader';

/** A kind, other than NetworkPolicy, that allows or denies traffic. */
interface ForeignKind {
  readonly scope: 'namespace' | 'cluster';
  /** By version. Any other version is not evaluated. */
  readonly readers?: Readonly<Record<string, Reader>>;
  readonly onlyDenies?: true;
}

const CALICO = { NetworkPolicy: { scope: 'namespace' }, GlobalNetworkPolicy: { scope: 'cluster' } } as const;

/** By group, then kind. */
const KINDS: Readonly<Record<string, Readonly<Record<string, ForeignKind>>>> = {
  'cilium.io': {
    CiliumNetworkPolicy: { scope: 'namespace', readers: { v2: CILIUM_NETWORK_POLICY } },
    CiliumClusterwideNetworkPolicy: { scope: 'cluster', readers: { v2: CILIUM_CLUSTERWIDE_NETWORK_POLICY } },
  },
  'projectcalico.org': CALICO,
  'crd.projectcalico.org': CALICO,
  'crd.antrea.io': { NetworkPolicy: { scope: 'namespace' }, ClusterNetworkPolicy: { scope: 'cluster' } },
  'policy.networking.k8s.io': {
    AdminNetworkPolicy: { scope: 'cluster', readers: { v1alpha1: ADMIN_NETWORK_POLICY } },
    BaselineAdminNetworkPolicy: { scope: 'cluster', readers: { v1alpha1: BASELINE_ADMIN_NETWORK_POLICY } },
    ClusterNetworkPolicy: { scope: 'cluster', readers: { v1alpha2: CLUSTER_NETWORK_POLICY } },
  },
  'networking.gke.io': { FQDNNetworkPolicy: { scope: 'namespace', readers: { v1alpha1: FQDN_NETWORK_POLICY } } },
  'networking.k8s.aws': {
    ApplicationNetworkPolicy: { scope: 'namespace', readers: { v1alpha1: APPLICATION_NETWORK_POLICY } },
    ClusterNetworkPolicy: { scope: 'cluster', readers: { v1alpha1: EKS_CLUSTER_NETWORK_POLICY } },
  },
  'k8s.ovn.org': { EgressFirewall: { scope: 'namespace', onlyDenies: true } },
  'network.openshift.io': { EgressNetworkPolicy: { scope: 'namespace', onlyDenies: true } },
  'security.istio.io': { AuthorizationPolicy: { scope: 'namespace', onlyDenies: true } },
  extensions: { NetworkPolicy: { scope: 'namespace' } },
};

/** How far each kind reaches, by group and kind. */
export const FOREIGN_KINDS = Object.fromEntries(
  Object.entries(KINDS).map(([group, kinds]) => [
    group,
    Object.fromEntries(Object.entries(kinds).map(([kind, { scope }]) => [kind, scope])),
  ]),
);

const kindOf = (object: KubeObject): ForeignKind | undefined =>
  valueAt(KINDS, [groupOf(object), object.kind]) as ForeignKind | undefined;

export const isForeignPolicy = (object: KubeObject): boolean => kindOf(object) !== undefined;

const UNKNOWN_FIELD =
  'is not a field that is known here, so the policy is not evaluated, and the cluster may drop the field.';

/** What the objects around a policy say. */
export type Neighbourhood = Pick<ReaderContext, 'podCidrs' | 'objectsOfKind'>;

/** Undefined if a fault leaves open what the object would do. */
function readWith(
  reader: Reader,
  { object, origin }: LocatedObject,
  around: Neighbourhood,
  findings: DraftFinding[],
): Policy[] | undefined {
  const { apiVersion, kind, metadata, status, ...written } = object;
  const schema: Schema = { ...fieldsOf(reader.fields, ...(reader.required ?? [])), whenUnknown: UNKNOWN_FIELD };
  // A field may be newer than the schema, and then the cluster takes it.
  const report: Report = (finding) =>
    findings.push(finding.rule === 'unknown-field' ? { ...finding, severity: 'warning' } : finding);
  const body = validate(written, schema, { origin, report });
  if (findings.length > 0) return undefined;
  const fault: ReaderContext['fault'] = (path, message, severity) =>
    report({ rule: 'invalid-value', severity, message: `${formatPath(path)} ${message}`, place: origin(...path) });
  const policies = reader.read(body as never, { ...around, origin, fault, namespace: namespaceOf(object) });
  if (findings.length > 0 && policies.length > 0) return undefined;
  return policies.map((policy) => ({ ...policy, metadata, origin, object }));
}

/** Any object may be given. One of a foreign kind comes back with the policies that could be read from it. */
export function readForeignPolicy(
  located: LocatedObject,
  around: Neighbourhood,
): (ForeignPolicy & { readonly policies: readonly Policy[] })[] {
  const { object } = located;
  const kind = kindOf(object);
  if (!kind) return [];
  const reader = valueAt(kind.readers, [object.apiVersion.slice(groupOf(object).length + 1)]) as Reader | undefined;
  const findings: DraftFinding[] = [];
  const policies = reader && readWith(reader, located, around, findings);
  const namespace = kind.scope === 'namespace' ? namespaceOf(object) : undefined;
  return [
    {
      object,
      namespace,
      findings,
      policies: policies ?? [],
      isEvaluated: policies !== undefined,
      onlyDenies: kind.onlyDenies ?? false,
    },
  ];
}

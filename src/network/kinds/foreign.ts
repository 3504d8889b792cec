import type { DraftFinding, Report } from '../../data/findings/finding';
import { formatPath } from '../../data/findings/place';
import { groupOf, type KubeObject } from '../../kube/object';
import { validate } from '../../kube/schema/validate';
import type { LocatedObject } from '../../kube/validate';
import { namespaceOf } from '../model';
import type { ForeignPolicy, Policy } from '../policy';
import { ADMIN_POLICIES } from './admin';
import { CILIUM_POLICIES } from './cilium';
import { EKS_POLICY } from './eks';
import { GKE_POLICY } from './gke';
import type { PolicyKind, Reader, ReaderContext } from './reader';

/** Every kind, other than NetworkPolicy, that is known to allow or deny traffic. Group and kind identify one. */
export const FOREIGN_KINDS: readonly PolicyKind[] = [
  ...CILIUM_POLICIES,
  ...['projectcalico.org/v3', 'crd.projectcalico.org/v1'].flatMap((apiVersion): PolicyKind[] => [
    { apiVersion, kind: 'NetworkPolicy', scope: 'namespace' },
    { apiVersion, kind: 'GlobalNetworkPolicy', scope: 'cluster' },
  ]),
  { apiVersion: 'crd.antrea.io/v1beta1', kind: 'NetworkPolicy', scope: 'namespace' },
  { apiVersion: 'crd.antrea.io/v1beta1', kind: 'ClusterNetworkPolicy', scope: 'cluster' },
  ...ADMIN_POLICIES,
  GKE_POLICY,
  EKS_POLICY,
  { apiVersion: 'k8s.ovn.org/v1', kind: 'EgressFirewall', scope: 'namespace', onlyDenies: true },
  { apiVersion: 'network.openshift.io/v1', kind: 'EgressNetworkPolicy', scope: 'namespace', onlyDenies: true },
  { apiVersion: 'security.istio.io/v1', kind: 'AuthorizationPolicy', scope: 'namespace', onlyDenies: true },
  { apiVersion: 'extensions/v1beta1', kind: 'NetworkPolicy', scope: 'namespace' },
];

const kindOf = (object: KubeObject): PolicyKind | undefined =>
  FOREIGN_KINDS.find((each) => each.kind === object.kind && groupOf(each) === groupOf(object));

export const isForeignPolicy = (object: KubeObject): boolean => kindOf(object) !== undefined;

const whenUnknown =
  'is not a field that is known here, so the policy is not evaluated, and the cluster may drop the field.';

type Surroundings = Pick<ReaderContext, 'podCidrs' | 'objectsOfKind'>;

/** Adds to `findings`. Undefined if they leave it unclear what the object would do. */
function readWith(
  reader: Reader,
  located: LocatedObject,
  cluster: Surroundings,
  findings: DraftFinding[],
): Policy[] | undefined {
  const { object, origin } = located;
  const { apiVersion, kind, metadata, status, ...written } = object;
  // An unknown field is only a warning, since the cluster's version of the kind may be newer than this schema.
  const add: Report = (finding) =>
    findings.push(finding.rule === 'unknown-field' ? { ...finding, severity: 'warning' } : finding);
  const body = validate(written, { ...reader.schema, whenUnknown }, { origin, report: add });
  if (findings.length > 0) return undefined;
  const report: ReaderContext['report'] = (path, message, severity = 'error') =>
    add({ rule: 'invalid-value', severity, message: `${formatPath(path)} ${message}`, place: origin(...path) });
  const policies = reader.read(body as never, { ...cluster, origin, report, namespace: namespaceOf(object) });
  if (findings.length > 0 && policies.length > 0) return undefined;
  return policies.map((policy) => ({ ...policy, metadata, origin, object }));
}

/** Undefined for an object of any other kind. */
export function readForeignPolicy(located: LocatedObject, cluster: Surroundings): ForeignPolicy | undefined {
  const { object } = located;
  const kind = kindOf(object);
  if (!kind) return undefined;
  const reader = kind.apiVersion === object.apiVersion ? kind.reader : undefined;
  const findings: DraftFinding[] = [];
  return {
    object,
    namespace: kind.scope === 'namespace' ? namespaceOf(object) : undefined,
    policies: reader && readWith(reader, located, cluster, findings),
    onlyDenies: kind.onlyDenies ?? false,
    findings,
  };
}

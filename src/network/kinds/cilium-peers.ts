import type { LabelSelector, LabelSelectorRequirement } from '../../../imports/k8s';
import type { Path } from '../../data/findings/place';
import { listAt } from '../../data/values';
import { parseCidr } from '../../kube/cidr';
import { NAMESPACE_NAME_LABEL } from '../../kube/names';
import type { Labels } from '../../kube/object';
import { cidrPeer, type HostPeer, type Policy, type PolicyPeer } from '../policy';
import { LabelSet } from '../sets/label-set';
import { NODE_ENTITIES, type CiliumCidrSet, type CiliumName, type CiliumPeers } from './cilium-schema';
import {
  checkedCidrs,
  checkedHost,
  EVERY_ADDRESS,
  EVERY_POD,
  isCheckedCidr,
  NODE_ADDRESSES,
  type ReaderContext,
} from './reader';

const NAMESPACE_KEY = 'io.kubernetes.pod.namespace';
const NAMESPACE_LABEL_PREFIX = 'io.cilium.k8s.namespace.labels.';
const CLUSTER_KEY = 'io.cilium.k8s.policy.cluster';

/** Labels that Cilium does not keep for a pod, and sources of labels that no pod has. */
const NEVER_ON_A_POD =
  /^(pod-template-hash|controller-revision-hash|statefulset\.kubernetes\.io\/pod-name)$|^(kubernetes\.io|k8s\.io|topology\.kubernetes\.io)|:/;

const NO_POD: LabelSelectorRequirement = { key: NAMESPACE_NAME_LABEL, operator: 'In', values: [] };

/** Some peers for certain, and others that only the live cluster could name. */
export interface ReadPeers {
  readonly known: readonly PolicyPeer[];
  readonly unknown?: readonly PolicyPeer[];
}

/** As requirements, whose keys have lost the sources that mean any pod's label. */
function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): LabelSelectorRequirement[] {
  const exact = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  return [...exact, ...matchExpressions].map((each) => ({ ...each, key: each.key.replace(/^(k8s|any):/, '') }));
}

const holdFor = (matchExpressions: readonly LabelSelectorRequirement[], labels: Labels): boolean =>
  LabelSet.of({ matchExpressions }).matches(labels);

/** A Cilium selector as Kubernetes would write it. There is no `namespaceSelector` if it says nothing of namespaces. */
export function podsSelectedBy(selector: LabelSelector): Pick<Policy, 'namespaceSelector' | 'podSelector'> {
  const ofNamespace: LabelSelectorRequirement[] = [];
  const ofPod: LabelSelectorRequirement[] = [];
  for (const requirement of requirementsOf(selector)) {
    const { key } = requirement;
    if (key === NAMESPACE_KEY) ofNamespace.push({ ...requirement, key: NAMESPACE_NAME_LABEL });
    else if (key.startsWith(NAMESPACE_LABEL_PREFIX))
      ofNamespace.push({ ...requirement, key: key.slice(NAMESPACE_LABEL_PREFIX.length) });
    else if (NEVER_ON_A_POD.test(key)) ofPod.push(...(holdFor([requirement], {}) ? [] : [NO_POD]));
    else if (key !== CLUSTER_KEY) ofPod.push(requirement);
  }
  return {
    namespaceSelector: ofNamespace.length > 0 ? { matchExpressions: ofNamespace } : undefined,
    podSelector: { matchExpressions: ofPod },
  };
}

function entityPeers(entity: string): ReadPeers {
  const pods = entity === 'all' || entity === 'cluster' ? [EVERY_POD] : [];
  if (entity === 'all' || entity === 'world') return { known: [...pods, ...EVERY_ADDRESS] };
  return { known: pods, unknown: NODE_ENTITIES.includes(entity) ? NODE_ADDRESSES : [] };
}

function endpointPeers(selector: LabelSelector, isClusterwide: boolean): ReadPeers {
  const requirements = requirementsOf(selector);
  const reserved = requirements.find((each) => each.key.startsWith('reserved:') && !holdFor([each], {}));
  if (reserved) return entityPeers(reserved.key.slice('reserved:'.length));
  const { namespaceSelector = isClusterwide ? {} : undefined, podSelector } = podsSelectedBy(selector);
  const pods = [{ namespaceSelector, podSelector }];
  // A cluster is named `default` unless it is in a mesh, where any other name may be this one's.
  const ofCluster = requirements.filter(({ key }) => key === CLUSTER_KEY);
  return holdFor(ofCluster, { [CLUSTER_KEY]: 'default' }) ? { known: pods } : { known: [], unknown: pods };
}

function cidrSetPeers(set: CiliumCidrSet, path: Path, context: ReaderContext): ReadPeers {
  const { cidr, cidrGroupRef, cidrGroupSelector } = set;
  const except = checkedCidrs(set.except ?? [], [...path, 'except'], context);
  const blocks = (cidrs: readonly string[]): PolicyPeer[] => cidrs.map((each) => ({ ipBlock: { cidr: each, except } }));
  if (cidr !== undefined) return { known: blocks(isCheckedCidr(cidr, [...path, 'cidr'], context) ? [cidr] : []) };
  const groups = context
    .objectsOfKind('CiliumCIDRGroup')
    .filter(({ metadata: { name, labels = {} } }) =>
      cidrGroupSelector ? holdFor(requirementsOf(cidrGroupSelector), labels) : name === cidrGroupRef,
    );
  const cidrs = groups.flatMap((group) => listAt(group, ['spec', 'externalCIDRs']).map(String));
  // A group that is in no manifest may still be in the cluster.
  const isKnown = groups.length > 0 && cidrs.every((each) => parseCidr(each));
  return isKnown ? { known: blocks(cidrs) } : { known: [], unknown: EVERY_ADDRESS };
}

/** A lone `*` is any name at all. */
export function hostOf({ matchName, matchPattern = '' }: CiliumName, path: Path, context: ReaderContext): HostPeer {
  return checkedHost(matchName ?? matchPattern.replace(/^\*+\.?$/, '**'), path, context);
}

/** The peers of a rule. `pathOf` gives the path of one of its lists. */
export function readPeers(
  peers: Partial<CiliumPeers>,
  pathOf: (key: keyof CiliumPeers) => Path,
  isClusterwide: boolean,
  context: ReaderContext,
): ReadPeers[] {
  const {
    Endpoints = [],
    Entities = [],
    CIDR = [],
    CIDRSet = [],
    FQDNs = [],
    Nodes = [],
    Groups = [],
    Services = [],
  } = peers;
  return [
    ...Endpoints.map((selector) => endpointPeers(selector, isClusterwide)),
    ...Entities.map(entityPeers),
    { known: checkedCidrs(CIDR, pathOf('CIDR'), context).map(cidrPeer) },
    ...CIDRSet.map((set, index) => cidrSetPeers(set, [...pathOf('CIDRSet'), index], context)),
    { known: FQDNs.map((name, index) => hostOf(name, [...pathOf('FQDNs'), index], context)) },
    ...Nodes.map(() => ({ known: [], unknown: NODE_ADDRESSES })),
    ...Groups.map(() => ({ known: [], unknown: EVERY_ADDRESS })),
    ...Services.map(() => ({ known: [], unknown: [EVERY_POD, ...EVERY_ADDRESS] })),
  ];
}

import { groupBy } from '../data/groups';
import { cached, oncePer } from '../data/memoize';
import { NAMESPACE_NAME_LABEL } from '../kube/names';
import { qualifiedName, type Labels } from '../kube/object';
import {
  addressesIn,
  compileRule,
  decide,
  hostSetsIn,
  inDecidingOrder,
  isCompiledRule,
  jointInternet,
  partAddresses,
  podSetsIn,
  portsOn,
  type AddressAccess,
  type Allowance,
  type CompiledRule,
  type Decision,
  type PeerSet,
} from './allowance';
import { LabelIndex, perNamespace, SelectorIndex } from './label-indexes';
import {
  DIRECTIONS,
  isPod,
  isRange,
  isWorkload,
  namespaceOf,
  oriented,
  podAddressesOf,
  podSetOf,
  type Direction,
  type Endpoint,
  type Namespace,
  type Pod,
  type Service,
  type Workload,
} from './model';
import { isolates, selectorOf, subjectsOf, type ForeignPolicy, type Policy } from './policy';
import { AddressSet, formatRange, holdsHosts } from './sets/address-set';
import { anyCovers, type HostSet } from './sets/host-set';
import { LabelSet, PodSet } from './sets/pod-set';
import { PortSet } from './sets/port-set';

export interface NetworkParts {
  /** Only those that a manifest describes. Any other namespace is assumed to have only its name label. */
  readonly namespaces: readonly Namespace[];
  readonly workloads: readonly Workload[];
  readonly services: readonly Service[];
  readonly policies: readonly Policy[];
  readonly foreignPolicies: readonly ForeignPolicy[];
  /**
   * Where pod addresses lie. It decides which `ipBlock` earns a caveat, and whether an admin policy's `networks` take in pods.
   * @default the private ranges
   */
  readonly podCidrs?: readonly string[] | undefined;
  /** The rules on one side of a pod, as one plugin reads them. Without it, they mean what Kubernetes says. */
  readonly readRules?: (rules: readonly CompiledRule[]) => CompiledRule[];
  /** Whether the config leaves only that plugin possible. */
  readonly isPluginKnown?: boolean;
  /** Addresses that may be those of nodes, if that plugin matches no `ipBlock` to a node. */
  readonly unmatchedNodes?: AddressSet | undefined;
  /** Adds what the proxies among the manifests pass on, to a network that lacks it. */
  readonly throughProxies?: (network: Network) => Network;
}

const NO_PARTS: NetworkParts = { namespaces: [], workloads: [], services: [], policies: [], foreignPolicies: [] };

export const hasSelector = ({ selector }: Service): boolean => Object.keys(selector).length > 0;

const coverageOf = oncePer((peers: readonly PeerSet[]) => anyCovers(hostSetsIn(peers)));

/** Workloads and the policies over them. A namespace is indexed on first use, so a question costs only what it touches. */
export class Network {
  readonly parts: NetworkParts;
  /** Where the addresses of pods may lie. */
  readonly podAddresses: AddressSet;
  readonly workloadNamespaces: readonly string[];
  private readonly declared: ReadonlyMap<string, Labels>;
  private readonly namespaceLabels = new Map<string, Labels>();
  private readonly workloadIndex: (namespace: string) => LabelIndex<Workload>;
  private readonly policyIndex: (namespace: string) => SelectorIndex<Policy>;
  private readonly serviceIndex: (namespace: string) => SelectorIndex<Service>;
  private readonly namesakes: ReadonlyMap<string, Workload[]>;
  private readonly servicesByName: ReadonlyMap<string, Service>;
  /** The policies that choose their namespaces by a selector. */
  readonly spanning: readonly Policy[];
  private readonly decisions = { ingress: new WeakMap<Pod, Decision>(), egress: new WeakMap<Pod, Decision>() };
  private readonly sides = { ingress: new WeakMap<Pod, CompiledRule[]>(), egress: new WeakMap<Pod, CompiledRule[]>() };
  private readonly selections = new WeakMap<Pod, readonly Policy[]>();
  private readonly compiled = { ingress: new Map<Policy, CompiledRule[]>(), egress: new Map<Policy, CompiledRule[]>() };
  private readonly allowances = new Map<string, Allowance>();

  /** The parts must not change afterwards. */
  constructor(parts: Partial<NetworkParts>) {
    const { namespaces, workloads, services, policies } = (this.parts = { ...NO_PARTS, ...parts });
    this.podAddresses = podAddressesOf(parts.podCidrs);
    this.declared = new Map(namespaces.map(({ name, labels }) => [name, labels]));
    this.workloadNamespaces = [...new Set(workloads.map(({ namespace }) => namespace))];
    this.namesakes = groupBy(workloads, qualifiedName);
    this.servicesByName = new Map(services.map((service) => [qualifiedName(service), service]));
    this.spanning = policies.filter(({ namespaceSelector }) => namespaceSelector);
    const local = policies.filter(({ namespaceSelector }) => !namespaceSelector);
    const home = ({ namespace }: Workload | Service): string => namespace;
    const selects = ({ selector }: Service): LabelSet => LabelSet.of({ matchLabels: selector });
    this.workloadIndex = perNamespace(workloads, home, (some) => new LabelIndex(some));
    this.policyIndex = perNamespace(local, namespaceOf, (some) => new SelectorIndex(some, selectorOf));
    this.serviceIndex = perNamespace(services.filter(hasSelector), home, (some) => new SelectorIndex(some, selects));
  }

  /** The workloads called `namespace/name`, which can be several of different kinds, or `namespace/Kind/name`. */
  find(text: string): readonly Workload[] {
    const plain = this.namesakes.get(text);
    if (plain) return plain;
    const [namespace, kind, ...name] = text.split('/');
    return this.namesakes.get([namespace, ...name].join('/'))?.filter((workload) => workload.kind === kind) ?? [];
  }

  /** The name of an end in a connection. A workload is `namespace/name`, or `namespace/Kind/name` if two share that. */
  nameOf(end: Endpoint): string {
    if (!isPod(end)) return isRange(end) ? formatRange(end) : String(end);
    if (!isWorkload(end)) return String(end.standsFor ?? podSetOf(end));
    const { namespace, kind, name } = end;
    const plain = `${namespace}/${name}`;
    return this.find(plain).length > 1 ? `${namespace}/${kind}/${name}` : plain;
  }

  /** Whether a manifest gives this namespace's labels. */
  declares(namespace: string): boolean {
    return this.declared.has(namespace);
  }

  labelsOfNamespace(name: string): Labels {
    return cached(this.namespaceLabels, name, () => ({ ...this.declared.get(name), [NAMESPACE_NAME_LABEL]: name }));
  }

  contains(set: PodSet, { namespace, labels, namespaceLabels }: Pod): boolean {
    const known = this.labelsOfNamespace(namespace);
    const all = namespaceLabels ? { ...known, ...namespaceLabels, [NAMESPACE_NAME_LABEL]: namespace } : known;
    return set.namespaces.matches(all) && set.labels.matches(labels);
  }

  workloadsIn(set: PodSet): Workload[] {
    const names = set.namespace === undefined ? this.workloadNamespaces : [set.namespace];
    return names
      .filter((name) => set.namespaces.matches(this.labelsOfNamespace(name)))
      .flatMap((name) => this.workloadIndex(name).selectedBy(set.labels));
  }

  workloadsSelectedBy(policy: Policy): Workload[] {
    return subjectsOf(policy).flatMap((pods) => this.workloadsIn(pods));
  }

  workloadsBehind(service: Service): Workload[] {
    return hasSelector(service)
      ? this.workloadsIn(podSetOf({ namespace: service.namespace, labels: service.selector }))
      : [];
  }

  /** The Service called `namespace/name`. */
  findService(text: string): Service | undefined {
    return this.servicesByName.get(text);
  }

  servicesOf({ namespace, labels }: Pod): Service[] {
    return this.serviceIndex(namespace).matching(labels);
  }

  /** In the order given. With a direction, only those that isolate the pod in it. */
  policiesSelecting(pod: Pod, direction?: Direction): readonly Policy[] {
    const all = cached(this.selections, pod, () => [
      ...this.policyIndex(pod.namespace).matching(pod.labels),
      ...this.spanning.filter((policy) => subjectsOf(policy).some((pods) => this.contains(pods, pod))),
    ]);
    return direction ? all.filter((policy) => isolates(policy, direction)) : all;
  }

  /** The policies that could select a pod with such labels, or undefined if there are more than `limit`. */
  policiesOverlapping(namespace: string, labels: LabelSet, limit: number): Policy[] | undefined {
    const spanning = this.spanning.filter(
      (policy) => this.reachesInto(policy, namespace) && !selectorOf(policy).intersect(labels).isEmpty,
    );
    return this.policyIndex(namespace).overlapping(labels, limit)?.concat(spanning);
  }

  /** Whether a policy selects pods in a namespace, by the labels that the manifests give it. */
  reachesInto(policy: Policy, namespace: string): boolean {
    return subjectsOf(policy).some(({ namespaces }) => namespaces.matches(this.labelsOfNamespace(namespace)));
  }

  isIsolated(pod: Pod, direction: Direction): boolean {
    return this.decisionOf(pod, direction).isIsolated;
  }

  /** The rules of some policies in one direction, or in both. */
  rulesOf(policies: readonly Policy[], only?: Direction): CompiledRule[] {
    return policies.flatMap((policy) =>
      (only ? [only] : DIRECTIONS).flatMap((direction) =>
        cached(this.compiled[direction], policy, () => this.compile(policy, direction)),
      ),
    );
  }

  /** The sets of pods that the rules of some policies name. */
  podPeersOf(policies: readonly Policy[]): PodSet[] {
    return this.rulesOf(policies).flatMap(({ peers }) => podSetsIn(peers));
  }

  /** The rules of the policies that select an end. An address has none. */
  rulesOver(end: Endpoint, direction: Direction): CompiledRule[] {
    if (!isPod(end)) return [];
    return cached(this.sides[direction], end, () => {
      const rules = this.rulesOf(this.policiesSelecting(end), direction);
      return this.parts.readRules?.(rules) ?? rules;
    });
  }

  /** The same rules, in the order in which they decide. */
  rulesInOrder(end: Endpoint, direction: Direction): CompiledRule[] {
    return inDecidingOrder(this.rulesOver(end, direction));
  }

  /** What the policies that select a pod allow and deny, in one direction. */
  decisionOf(pod: Pod, direction: Direction): Decision {
    return cached(this.decisions[direction], pod, () =>
      decide(this.rulesOver(pod, direction), this.policiesSelecting(pod, direction).length > 0),
    );
  }

  /** All that a pod's own side allows. */
  allowancesOf(pod: Pod, direction: Direction): readonly Allowance[] {
    return this.decisionOf(pod, direction).allowed;
  }

  /** The rules that allow something. This leaves out what is open only because no policy isolates the pod. */
  rulesAllowing(pod: Pod, direction: Direction): CompiledRule[] {
    return this.allowancesOf(pod, direction).filter(isCompiledRule);
  }

  /** The allowances of a pod that exactly these policies select: everything, if none isolates or denies. */
  allowancesUnder(policies: readonly Policy[], direction: Direction): readonly Allowance[] {
    const isIsolated = policies.some((policy) => isolates(policy, direction));
    return decide(this.rulesOf(policies, direction), isIsolated).allowed;
  }

  /** Whether any of the peers matches a pod, some address of a range, or every host of a pattern. */
  admits(peers: readonly PeerSet[], end: Endpoint): boolean {
    if (isRange(end)) return addressesIn(peers).overlaps(AddressSet.of(end));
    if (!isPod(end)) return holdsHosts(addressesIn(peers)) || coverageOf(peers)(end);
    return peers.some((peer) => peer instanceof PodSet && this.contains(peer, end));
  }

  /** What a pod's own side opens to addresses. */
  addressAccess(pod: Pod, direction: Direction): AddressAccess[] {
    const destination = direction === 'ingress' ? pod : undefined;
    const rules = this.allowancesOf(pod, direction);
    return partAddresses(
      rules.map((rule) => ({ addresses: addressesIn(rule.peers), ports: portsOn(rule, destination) })),
    );
  }

  /** The patterns by which the egress of a pod allows hosts. */
  hostsNamedBy(pod: Pod): HostSet[] {
    const sets = this.allowancesOf(pod, 'egress').flatMap(({ peers }) => hostSetsIn(peers));
    return [...new Map(sets.map((hosts) => [String(hosts), hosts])).values()];
  }

  /** The ports that one side opens: the source's egress or the destination's ingress. */
  portsOfSide(from: Endpoint, to: Endpoint, direction: Direction): PortSet {
    const [subject, other] = oriented(from, direction, to);
    if (!isPod(subject)) return PortSet.ALL;
    if (isRange(other)) {
      return this.addressAccess(subject, direction)
        .filter(({ addresses }) => addresses.overlaps(AddressSet.of(other)))
        .reduce((common, { ports }) => common.intersect(ports), PortSet.ALL);
    }
    const allowances = this.allowancesOf(subject, direction);
    const rules = allowances.filter(({ peers }) => this.admits(peers, other));
    if (!isPod(other)) rules.push(...jointInternet(allowances));
    return PortSet.unionOf(rules.map((rule) => portsOn(rule, to)));
  }

  /** Every port on which one end can connect to another. For a range, those that are open for all of its addresses. */
  portsBetween(from: Endpoint, to: Endpoint): PortSet {
    const egress = this.portsOfSide(from, to, 'egress');
    return egress.isEmpty ? egress : egress.intersect(this.portsOfSide(from, to, 'ingress'));
  }

  private compile(policy: Policy, direction: Direction): CompiledRule[] {
    const namespace = namespaceOf(policy);
    return (policy[direction] ?? []).map((rule, index) => {
      // A fleet repeats a few rules many times over.
      const key = JSON.stringify([namespace, rule.peers, rule.ports]);
      const allowance = cached(this.allowances, key, () => compileRule(rule, namespace));
      return { ...allowance, policy, rule, name: rule.name ?? `${direction}[${index}]` };
    });
  }
}

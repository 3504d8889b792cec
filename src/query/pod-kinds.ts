import { groupBy } from '../data/groups';
import { oncePer } from '../data/memoize';
import { NAMESPACE_NAME_LABEL } from '../kube/names';
import { INSTANCE_LABEL, type Labels } from '../kube/object';
import { namespaceOf, type Direction, type Pod } from '../network/model';
import type { Network } from '../network/network';
import { selectorOf, subjectsOf } from '../network/policy';
import { LabelSet, type Term } from '../network/sets/label-set';
import { PodSet } from '../network/sets/pod-set';
import { selectorLabels } from '../operator/pods';
import { isInstanceWorkload } from './instances';

/** Selectors with unrelated keys double the kinds, each of them. */
const MAX_KINDS = 4096;

const layoutOf = oncePer(({ parts }: Network) => {
  const policies = groupBy(
    parts.policies.filter(({ namespaceSelector }) => !namespaceSelector),
    namespaceOf,
  );
  const instances = groupBy(parts.workloads.filter(isInstanceWorkload), ({ namespace }) => namespace);
  const names = new Set([
    ...parts.namespaces.map(({ name }) => name),
    ...policies.keys(),
    ...instances.keys(),
    ...parts.foreignPolicies.flatMap(({ namespace }) => namespace ?? []),
  ]);
  return { policies, instances, names: [...names] };
});

/** A value that a term admits: none at all, if it may be missing. */
function valueOf({ negated, values }: Term, mayBeMissing: boolean): string | undefined {
  if (!negated) return values[0];
  if (mayBeMissing && !values.includes(undefined)) return undefined;
  let value = 'other';
  while (values.includes(value)) value += '-x';
  return value;
}

function labelsIn({ terms }: LabelSet): Labels {
  return Object.fromEntries(
    [...terms].flatMap(([key, term]) => {
      const value = valueOf(term, key !== NAMESPACE_NAME_LABEL);
      return value === undefined ? [] : [[key, value]];
    }),
  );
}

/** Parts that each selector takes in wholly or not at all. Undefined if there are too many. */
function cut(whole: readonly PodSet[], selectors: readonly PodSet[]): readonly PodSet[] | undefined {
  let kinds = whole;
  for (const selector of new Map(selectors.map((each) => [String(each), each])).values()) {
    kinds = kinds.flatMap((kind) => [...kind.intersect(selector), ...kind.subtract(selector)]);
    if (kinds.length > MAX_KINDS) return undefined;
  }
  return kinds;
}

function podOf(kind: PodSet, labels: LabelSet, hasKnownLabels: boolean): Pod {
  const namespaceLabels = labelsIn(kind.namespaces);
  const namespace = namespaceLabels[NAMESPACE_NAME_LABEL] ?? 'other';
  return { namespace, labels: labelsIn(labels), standsFor: kind, ...(!hasKnownLabels && { namespaceLabels }) };
}

/** The labels that make a pod one of a namespace's instances. */
function instanceLabels(network: Network, namespace: string): LabelSet {
  const values =
    layoutOf(network)
      .instances.get(namespace)
      ?.map(({ name }) => name) ?? [];
  return LabelSet.of({ matchLabels: selectorLabels('') }).with(INSTANCE_LABEL, { negated: false, values });
}

function kindsInNamespace(network: Network, name: string, { set, direction, peers }: Cutting): Pod[] | undefined {
  // As for a single pod, a namespace that is asked about by name has the labels that the manifests give it.
  const hasKnownLabels = network.declares(name) || set.namespace === name;
  const here = (pods: PodSet): PodSet[] => {
    if (!hasKnownLabels) return pods.intersect(PodSet.inNamespace(name, LabelSet.ALL));
    return pods.namespaces.matches(network.labelsOfNamespace(name)) ? [PodSet.inNamespace(name, pods.labels)] : [];
  };
  const whole = here(set);
  if (whole.length === 0) return [];
  const instances = instanceLabels(network, name);
  const own = (layoutOf(network).policies.get(name) ?? [])
    .filter((policy) => policy[direction])
    .map((policy) => PodSet.inNamespace(name, selectorOf(policy)));
  const selectors = [...own, ...peers.flatMap(here)].filter(({ labels }) => labels.subtract(instances).length > 0);
  return cut(whole, selectors)?.flatMap((kind) =>
    kind.labels
      .subtract(instances)
      .slice(0, 1)
      .map((labels) => podOf(kind, labels, hasKnownLabels)),
  );
}

interface Cutting {
  readonly set: PodSet;
  /** The side that the set's own policies decide. */
  readonly direction: Direction;
  /** The selectors in the rules of the other end. */
  readonly peers: readonly PodSet[];
  /** Where the other end refuses every pod outside these namespaces, one pod stands for all of those. */
  readonly admitted: readonly string[] | undefined;
}

/**
 * The workloads in a set, and one pod for each kind of other pod that the policies tell apart, so that what holds for
 * these holds for the set. A pod with an instance's labels is that instance. Undefined if there are too many kinds.
 */
export function podsStandingFor(network: Network, given: Cutting): Pod[] | undefined {
  const { set, direction } = given;
  const spanning = network.spanning.filter((policy) => policy[direction]).flatMap(subjectsOf);
  const cutting = { ...given, peers: [...given.peers, ...spanning] };
  const admitted = set.namespace === undefined ? given.admitted : undefined;
  const names = admitted ?? (set.namespace === undefined ? layoutOf(network).names : [set.namespace]);
  const within = admitted?.flatMap((name) => set.intersect(PodSet.inNamespace(name, LabelSet.ALL))) ?? [set];
  const groups = [
    ...within.map((pods) => network.workloadsIn(pods)),
    ...names.map((name) => kindsInNamespace(network, name, cutting)),
    cut(set.outside(names), cutting.peers)?.map((kind) => podOf(kind, kind.labels, false)),
  ];
  return groups.every((group) => group !== undefined) ? groups.flat() : undefined;
}

import { compareText } from '../../data/values';
import { NAMESPACE_NAME_LABEL } from '../../kube/names';
import { LabelSet } from './label-set';

/** Every pod that could exist with certain labels, in a namespace with certain labels. */
export class PodSet {
  static readonly ALL = new PodSet(LabelSet.ALL, LabelSet.ALL);

  #text: string | undefined;

  private constructor(
    readonly namespaces: LabelSet,
    readonly labels: LabelSet,
  ) {}

  static inNamespace(name: string, labels: LabelSet): PodSet {
    return new PodSet(LabelSet.of({ matchLabels: { [NAMESPACE_NAME_LABEL]: name } }), labels);
  }

  /** The pods that two selectors match. A list of namespace names gives one set for each name. No set is empty. */
  static split(namespaces: LabelSet, labels: LabelSet): PodSet[] {
    if (namespaces.isEmpty || labels.isEmpty) return [];
    const term = namespaces.terms.get(NAMESPACE_NAME_LABEL);
    if (!term) return [new PodSet(namespaces, labels)];
    // Every namespace has a name, so what a selector says about a missing one means nothing.
    const names = term.values.filter((name) => name !== undefined).sort(compareText);
    return (term.negated ? [names] : names.map((name) => [name])).map(
      (values) => new PodSet(namespaces.with(NAMESPACE_NAME_LABEL, { negated: term.negated, values }), labels),
    );
  }

  /** The one namespace that holds the whole set, if there is one. */
  get namespace(): string | undefined {
    return this.namespaces.valuesOf(NAMESPACE_NAME_LABEL)?.[0];
  }

  /** What the set asks of a namespace besides its name. */
  get namespaceLabels(): LabelSet {
    return this.namespaces.with(NAMESPACE_NAME_LABEL, undefined);
  }

  /** Whether a namespace of this name is in the set, given the right labels. */
  admitsName(name: string): boolean {
    const term = this.namespaces.terms.get(NAMESPACE_NAME_LABEL);
    return !term || term.values.includes(name) !== term.negated;
  }

  intersect(other: PodSet): PodSet[] {
    return PodSet.split(this.namespaces.intersect(other.namespaces), this.labels.intersect(other.labels));
  }

  /** What is left without these namespaces. */
  outside(names: readonly string[]): PodSet[] {
    const others = LabelSet.ALL.with(NAMESPACE_NAME_LABEL, { negated: true, values: names });
    return PodSet.split(this.namespaces.intersect(others), this.labels);
  }

  /** What is left, as sets that do not overlap. */
  subtract(other: PodSet): PodSet[] {
    const [shared] = this.intersect(other);
    if (!shared) return [this];
    return [
      ...this.namespaces.subtract(other.namespaces).flatMap((namespaces) => PodSet.split(namespaces, this.labels)),
      ...this.labels.subtract(other.labels).map((labels) => new PodSet(shared.namespaces, labels)),
    ];
  }

  /** `portal`, `portal:app=web`, `*` for any namespace, `*{team=a}:app=web` for namespaces by label. */
  toString(): string {
    return (this.#text ??= this.describe());
  }

  private describe(): string {
    const { namespace } = this;
    const condition = String(namespace === undefined ? this.namespaces : this.namespaceLabels);
    const labels = String(this.labels);
    return `${namespace ?? '*'}${condition && `{${condition}}`}${labels && `:${labels}`}`;
  }
}

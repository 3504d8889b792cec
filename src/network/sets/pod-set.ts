import type { LabelSelector, LabelSelectorRequirement } from '../../../imports/k8s';
import { compareText } from '../../data/values';
import { NAMESPACE_NAME_LABEL } from '../../kube/names';
import type { Labels } from '../../kube/object';

/** What one label may be: one of `values`, or with `negated` anything else. Undefined stands for a missing label. */
export interface Term {
  readonly negated: boolean;
  readonly values: readonly (string | undefined)[];
}

const ANYTHING: Term = { negated: true, values: [] };

export function labelOf(labels: Labels, key: string): string | undefined {
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}

function termOf({ operator, values = [] }: LabelSelectorRequirement): Term {
  if (operator === 'In' || operator === 'NotIn') return { negated: operator === 'NotIn', values: [...new Set(values)] };
  return { negated: operator === 'Exists', values: [undefined] };
}

function admits({ negated, values }: Term, value: string | undefined): boolean {
  return values.includes(value) !== negated;
}

function both(a: Term, b: Term): Term {
  if (a.negated && b.negated) return { negated: true, values: [...new Set([...a.values, ...b.values])] };
  const [listed, other] = a.negated ? [b, a] : [a, b];
  return { negated: false, values: listed.values.filter((value) => admits(other, value)) };
}

/** The terms that match what this one does not. "Missing, or one of these" takes two, since no selector can say it. */
function opposites({ negated, values }: Term): Term[] {
  if (!negated) return [{ negated: true, values }];
  const parts = [values.filter((value) => value !== undefined), values.filter((value) => value === undefined)];
  return parts.map((part) => ({ negated: false, values: part }));
}

function describeTerm(key: string, { negated, values }: Term): string[] {
  const texts = values.filter((value) => value !== undefined).sort(compareText);
  const presence = values.includes(undefined) ? [negated ? key : `!${key}`] : [];
  if (texts.length === 0) return presence;
  if (texts.length === 1) return [...presence, `${key}${negated ? '!=' : '='}${texts.join()}`];
  return [...presence, `${key} ${negated ? 'notin' : 'in'} (${texts.join()})`];
}

/** Every map of labels that a selector matches, as a set that can be intersected and subtracted. */
export class LabelSet {
  static readonly ALL = new LabelSet(new Map());

  private constructor(readonly terms: ReadonlyMap<string, Term>) {}

  /** A missing selector, like an empty one, matches everything. */
  static of(selector: LabelSelector | undefined): LabelSet {
    const terms = new Map<string, Term>();
    for (const [key, value] of Object.entries(selector?.matchLabels ?? {})) {
      terms.set(key, { negated: false, values: [value] });
    }
    for (const requirement of selector?.matchExpressions ?? []) {
      terms.set(requirement.key, both(terms.get(requirement.key) ?? ANYTHING, termOf(requirement)));
    }
    return new LabelSet(terms);
  }

  get isEmpty(): boolean {
    for (const { negated, values } of this.terms.values()) if (!negated && values.length === 0) return true;
    return false;
  }

  matches(labels: Labels): boolean {
    for (const [key, term] of this.terms) if (!admits(term, labelOf(labels, key))) return false;
    return true;
  }

  /** The values of which a label must have one, or undefined if the set does not pin it to a list. */
  valuesOf(key: string): readonly string[] | undefined {
    const term = this.terms.get(key);
    if (!term || term.negated) return undefined;
    return term.values.every((value) => value !== undefined) ? term.values : undefined;
  }

  /** A copy with another term for one label, or with none. */
  with(key: string, term: Term | undefined): LabelSet {
    const terms = new Map(this.terms);
    if (!term || (term.negated && term.values.length === 0)) terms.delete(key);
    else terms.set(key, term);
    return new LabelSet(terms);
  }

  intersect(other: LabelSet): LabelSet {
    return [...other.terms].reduce<LabelSet>((set, [key, term]) => set.narrow(key, term), this);
  }

  /** What is left, as sets that do not overlap. None of them is empty. */
  subtract(other: LabelSet): LabelSet[] {
    if (this.intersect(other).isEmpty) return this.isEmpty ? [] : [this];
    const parts: LabelSet[] = [];
    other.sortedTerms().reduce<LabelSet>((rest, [key, term]) => {
      parts.push(...opposites(term).map((opposite) => rest.narrow(key, opposite)));
      return rest.narrow(key, term);
    }, this);
    return parts.filter((part) => !part.isEmpty);
  }

  /** As `kubectl --selector` takes it: `app=web,tier notin (a,b),!canary`. Empty text when everything matches. */
  toString(): string {
    if (this.isEmpty) return '(nothing)';
    return this.sortedTerms()
      .flatMap(([key, term]) => describeTerm(key, term))
      .join();
  }

  private narrow(key: string, term: Term): LabelSet {
    return this.with(key, both(this.terms.get(key) ?? ANYTHING, term));
  }

  private sortedTerms(): [string, Term][] {
    return [...this.terms].sort(([a], [b]) => compareText(a, b));
  }
}

/** Every pod that could exist with certain labels, in a namespace with certain labels. */
export class PodSet {
  static readonly ALL = new PodSet(LabelSet.ALL, LabelSet.ALL);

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
    const { namespace } = this;
    const condition = String(namespace === undefined ? this.namespaces : this.namespaceLabels);
    const labels = String(this.labels);
    return `${namespace ?? '*'}${condition && `{${condition}}`}${labels && `:${labels}`}`;
  }
}

import { isDeepStrictEqual } from 'node:util';
import type { IConstruct } from 'constructs';
import type { DroppedItems } from '../config/model';
import type { DraftFinding, Report } from '../data/findings/finding';
import type { Located } from '../data/findings/place';
import { Checks } from './checks';
import { hasOwnResolvers, resolveValue } from './resolve';

const inheritedKeys = (value: object): string[] => {
  const prototype = Reflect.getPrototypeOf(value);
  return prototype ? [...Object.getOwnPropertyNames(prototype), ...inheritedKeys(prototype)] : [];
};

/** Props may be of a class, whose getters a spread would drop in silence. Without types, they may be missing. */
export function plainProps<T extends object>(props: T | null | undefined): T {
  if (!props) return {} as T;
  // What has `produce` is a lazy value.
  if (Object.getPrototypeOf(props) === Object.prototype || 'produce' in props) return props;
  const inherited = inheritedKeys(props)
    .map((key): [string, unknown] => [key, Reflect.get(props, key)])
    .filter(([key, value]) => key !== '__proto__' && typeof value !== 'function');
  return { ...props, ...Object.fromEntries(inherited) };
}

interface Steps<T> {
  /** Reports each fault, and returns what is sound. */
  readonly validate: (written: Located<unknown>, report: Report, dropped: DroppedItems[]) => T;
  /** Makes the construct's children match the props. */
  build?(value: T): void;
  /** The props of other constructs that `validate` reads. */
  readonly reads?: readonly (Props<unknown> | undefined)[];
}

/**
 * A construct's props, validated as it is made. A mistake is kept for the synthesis to report, and is never thrown.
 * Only props that a `Lazy` value or a resolver has changed by then are validated again.
 */
export class Props<T> {
  value!: T;
  findings: DraftFinding[] = [];
  dropped: DroppedItems[] = [];
  /** Findings with how the construct is used, which no later value mends. */
  readonly misuses: DraftFinding[] = [];
  private validated: unknown;
  private read: unknown[] = [];

  constructor(
    private readonly owner: IConstruct,
    readonly written: Located<unknown>,
    private readonly steps: Steps<T>,
  ) {
    Checks.of(owner);
    this.take(written.value);
  }

  /** Takes in what lazy values and resolvers give now. */
  resolve(): void {
    if (this.findings.some(({ rule }) => rule === 'limit-exceeded')) return;
    const { isStale } = this;
    // A lazy value never passes validation, so props that passed as they were written hold none.
    const isPlain = this.findings.length === 0 && this.validated === this.written.value;
    if (isPlain && !isStale && !hasOwnResolvers(this.owner)) return;
    const value = resolveValue(this.written.value, this.owner);
    if (isStale || !isDeepStrictEqual(value, this.validated)) this.take(value);
  }

  /** Validates again, if they hold what has changed or read what has. */
  refresh(holdsChanged: boolean): void {
    if (holdsChanged || this.isStale) this.take(this.validated);
  }

  /** The props after lazy values and resolvers. */
  get resolved(): Located<unknown> {
    return { value: this.validated, origin: this.written.origin };
  }

  private get isStale(): boolean {
    return this.steps.reads?.some((props, index) => props?.value !== this.read[index]) ?? false;
  }

  private take(value: unknown): void {
    const { validate, reads = [] } = this.steps;
    [this.validated, this.findings, this.dropped] = [value, [], []];
    this.read = reads.map((props) => props?.value);
    this.value = validate(this.resolved, (finding) => this.findings.push(finding), this.dropped);
    this.steps.build?.(this.value);
  }
}

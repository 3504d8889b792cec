/** Most dangerous first. */
export const EFFECT_KINDS = ['data', 'privilege', 'rbac', 'exposure', 'secret', 'waiver', 'image', 'restart'] as const;

export type EffectKind = (typeof EFFECT_KINDS)[number];

/** Something that a change does, other than to network access. */
export interface Effect {
  readonly kind: EffectKind;
  /** `NAMESPACE/NAME`, or `NAME` for what is in no namespace. */
  readonly object: string;
  /** A sentence about the object, which does not name it. */
  readonly message: string;
}

/** An effect, as the code for one kind gives it. */
export type Remark = Omit<Effect, 'kind'>;

export const remarksOn = (object: string, messages: readonly string[]): Remark[] =>
  messages.map((message) => ({ object, message }));

export const onlyIf = (condition: unknown, text: string): string[] => (condition ? [text] : []);

export const byDanger = (a: Effect, b: Effect): number => EFFECT_KINDS.indexOf(a.kind) - EFFECT_KINDS.indexOf(b.kind);

/** The texts that are not among the earlier ones, each once. */
export function newAmong(now: readonly string[], earlier: readonly string[]): string[] {
  const known = new Set(earlier);
  return [...new Set(now)].filter((text) => !known.has(text));
}

import { isDeepStrictEqual } from 'node:util';
import { series } from '../data/findings/wording';
import { waiverComment, type GuardrailRecord, type WaiverRecord } from '../kube/comments';
import { newAmong, onlyIf, remarksOn, type Remark } from './effect';
import { textsAt } from './pod-owner';

function describe({ rule, guardrail, for: subject, path, reason }: WaiverRecord): string {
  if (guardrail !== undefined) return `Is excepted from the guardrail ${guardrail}: ${reason}`;
  const scope = `${path === undefined ? '' : ` at ${path}`}${subject === undefined ? ' in the whole environment' : ''}`;
  return `Waives ${rule ?? ''}${scope}: ${reason}`;
}

/** A waiver whose reason or scope has changed is a new one. */
export function waiverEffects(
  before: readonly WaiverRecord[],
  after: readonly WaiverRecord[],
  environment: string,
): Remark[] {
  const fresh = new Map(after.map((record) => [waiverComment(record), record]));
  for (const record of before) fresh.delete(waiverComment(record));
  return [...fresh.values()].map((record) => ({ object: record.for ?? environment, message: describe(record) }));
}

/** Whether a changed `deny` or `require` is stricter is not worked out. */
function loosenings(earlier: GuardrailRecord, now: GuardrailRecord | undefined): string[] {
  const { name } = earlier;
  if (!now) return [`No longer has the guardrail ${name}.`];
  const changed = (['deny', 'require'] as const).filter(
    (key) => earlier[key] !== undefined && !isDeepStrictEqual(earlier[key], now[key]),
  );
  const lifted = newAmong(textsAt(earlier, 'rules'), textsAt(now, 'rules'));
  return [
    ...changed.map((key) => `The guardrail ${name} changes its ${key}, and may allow what it forbade.`),
    ...onlyIf(lifted.length > 0, `The guardrail ${name} no longer enforces ${series(lifted, 'or')}.`),
  ];
}

/** To remove or loosen a guardrail is to waive it for every instance. */
export function guardrailEffects(
  before: readonly GuardrailRecord[],
  after: readonly GuardrailRecord[],
  environment: string,
): Remark[] {
  const byName = new Map(after.map((record) => [record.name, record]));
  return before.flatMap((earlier) => remarksOn(environment, loosenings(earlier, byName.get(earlier.name))));
}

import { isDeepStrictEqual } from 'node:util';
import { series } from '../data/findings/wording';
import { textsAt } from '../data/values';
import { waiverComment, type GuardrailRecord, type WaiverRecord } from '../kube/comments';
import type { Change, EffectReader } from './change';
import { effectsOn, newAmong, onlyIf, type DraftEffect } from './effect';

function describe({ rule, guardrail, for: subject, path, reason }: WaiverRecord): string {
  if (guardrail !== undefined) return `Is excepted from the guardrail ${guardrail}: ${reason}`;
  const scope = `${path === undefined ? '' : ` at ${path}`}${subject === undefined ? ' in the whole environment' : ''}`;
  return `Waives ${rule ?? ''}${scope}: ${reason}`;
}

/** Whether a changed `deny` or `require` is stricter is not worked out. */
function loosenings(earlier: GuardrailRecord, now: GuardrailRecord | undefined): string[] {
  const { name } = earlier;
  if (!now) return [`No longer has the guardrail ${name}.`];
  const changed = (['deny', 'require'] as const).filter(
    (key) => earlier[key] !== undefined && !isDeepStrictEqual(earlier[key], now[key]),
  );
  const lifted = newAmong(textsAt(earlier, ['rules']), textsAt(now, ['rules']));
  return [
    ...changed.map((key) => `The guardrail ${name} changes its ${key}, and may allow what it forbade.`),
    ...onlyIf(lifted.length > 0, `The guardrail ${name} no longer enforces ${series(lifted, 'or')}.`),
  ];
}

function waiverEffects({ previous, next }: Change): DraftEffect[] {
  const { environment, waivers = [], guardrails = [], cluster } = next;
  // A waiver whose reason or scope has changed is a new one.
  const fresh = new Map(waivers.map((record) => [waiverComment(record), record]));
  for (const record of previous.waivers ?? []) fresh.delete(waiverComment(record));
  const waived = [...fresh.values()].map((each) => ({ about: each.for ?? environment ?? '', message: describe(each) }));
  // Manifests that are not a render never record a guardrail, and an environment that is gone needs none.
  if (environment === undefined || cluster.objects.length === 0) return waived;
  // To remove or loosen a guardrail is to waive it for every instance.
  const byName = new Map(guardrails.map((record) => [record.name, record]));
  const loosened = previous.guardrails?.flatMap((earlier) => loosenings(earlier, byName.get(earlier.name))) ?? [];
  return [...waived, ...effectsOn(environment, loosened)];
}

export const WAIVERS: EffectReader = { id: 'waived', kind: 'waiver', reads: [waiverEffects] };

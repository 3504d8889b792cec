interface CronField {
  readonly name: string;
  readonly min: number;
  readonly max: number;
  readonly words?: readonly string[];
}

const FIELDS: readonly CronField[] = [
  { name: 'minute', min: 0, max: 59 },
  { name: 'hour', min: 0, max: 23 },
  { name: 'day of the month', min: 1, max: 31 },
  { name: 'month', min: 1, max: 12, words: 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ') },
  { name: 'day of the week', min: 0, max: 6, words: 'sun mon tue wed thu fri sat'.split(' ') },
];

const MACRO = /^@(yearly|annually|monthly|weekly|daily|midnight|hourly|every (\d+(\.\d+)?[hms])+)$/;

function isValidRange(range: string, { min, max, words = [] }: CronField): boolean {
  const match = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/0*[1-9]\d*)?$/.exec(range.toLowerCase());
  if (!match) return false;
  const [, from = String(min), to = from] = match;
  const number = (word: string): number => (/^\d+$/.test(word) ? Number(word) : words.indexOf(word) + min);
  return min <= number(from) && number(from) <= number(to) && number(to) <= max;
}

/**
 * Why a CronJob would refuse this schedule, if it would.
 * Cron libraries also take seconds, `L`, `#` and a Sunday of 7, all of which Kubernetes rejects.
 */
export function cronFault(schedule: string): string | undefined {
  if (MACRO.test(schedule)) return undefined;
  const parts = schedule.trim().split(/\s+/);
  if (parts.length !== FIELDS.length) return `it needs ${FIELDS.length} fields and has ${parts.length}`;
  const bad = FIELDS.find((field, index) => !parts[index]?.split(',').every((range) => isValidRange(range, field)));
  return bad && `the ${bad.name} must be within ${bad.min}-${bad.max}`;
}

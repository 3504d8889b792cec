import { remembering } from '../../data/memoize';

// Values that Kubernetes writes as text: quantities, durations and cron schedules.

export const QUANTITY = /^[+-]?(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/;

const DECIMAL_UNITS = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_UNITS = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];

const amountIn = remembering((text): number => {
  const [digits, unit = ''] = text.split(/([a-z]+)$/i);
  const scale = unit.endsWith('i') ? 1024 ** BINARY_UNITS.indexOf(unit) : 1000 ** (DECIMAL_UNITS.indexOf(unit) - 3);
  const amount = Number(digits) * scale;
  return Number.isInteger(amount) && amount < 1e14 ? amount : Number(amount.toPrecision(14));
});

/** A valid quantity as a number, rounded so that `100m` equals `0.1`. */
export const amountOf = (quantity: string | number): number => amountIn(String(quantity));

const UNIT_SECONDS: Readonly<Record<string, number>> = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };

const DURATION_PART = /(\d+\.?\d*|\.\d+)(ns|us|\u00b5s|ms|s|m|h)/g;

/** The length of a duration as Go writes it, such as `1h30m`. Undefined if Go would not parse it. */
export function durationSeconds(text: string): number | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0;
  if (unsigned === '' || unsigned.replace(DURATION_PART, '') !== '') return undefined;
  const parts = [...unsigned.matchAll(DURATION_PART)].map(
    ([, amount, unit = '']) => Number(amount) * (UNIT_SECONDS[unit] ?? 0),
  );
  return parts.reduce((sum, part) => sum + part) * (text.startsWith('-') ? -1 : 1);
}

const CRON_FIELDS = [
  { name: 'minute', min: 0, max: 59 },
  { name: 'hour', min: 0, max: 23 },
  { name: 'day of the month', min: 1, max: 31 },
  { name: 'month', min: 1, max: 12, words: 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ') },
  { name: 'day of the week', min: 0, max: 6, words: 'sun mon tue wed thu fri sat'.split(' ') },
];

const CRON_MACRO = /^@(yearly|annually|monthly|weekly|daily|midnight|hourly|every (\d+(\.\d+)?[hms])+)$/;

function isValidRange(range: string, { min, max, words = [] }: (typeof CRON_FIELDS)[number]): boolean {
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
export function whyNotCron(schedule: string): string | undefined {
  if (CRON_MACRO.test(schedule)) return undefined;
  const parts = schedule.trim().split(/\s+/);
  if (parts.length !== CRON_FIELDS.length) return `it needs ${CRON_FIELDS.length} fields and has ${parts.length}`;
  const bad = CRON_FIELDS.find(
    (field, index) => !parts[index]?.split(',').every((range) => isValidRange(range, field)),
  );
  return bad && `the ${bad.name} must be within ${bad.min}-${bad.max}`;
}

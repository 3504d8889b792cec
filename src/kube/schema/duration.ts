const UNIT_SECONDS: Readonly<Record<string, number>> = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };

const PART = /(\d+\.?\d*|\.\d+)(ns|us|\u00b5s|ms|s|m|h)/g;

/** The length of a duration as Go writes it, such as `1h30m`. Undefined if Go would not parse it. */
export function durationSeconds(text: string): number | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0;
  if (unsigned === '' || unsigned.replace(PART, '') !== '') return undefined;
  const parts = [...unsigned.matchAll(PART)].map(([, amount, unit = '']) => Number(amount) * (UNIT_SECONDS[unit] ?? 0));
  return parts.reduce((sum, part) => sum + part) * (text.startsWith('-') ? -1 : 1);
}

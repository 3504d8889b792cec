/** What an unquoted YAML scalar stands for, where that is not text. */
export interface PlainScalar {
  readonly value: boolean | number;
  /** Why a person may have meant something else. */
  readonly warning?: string;
  /** Why it cannot be used at all. */
  readonly error?: string;
}

const TRUE = /^(true|True|TRUE|(y|Y|yes|Yes|YES|on|On|ON))$/;
const FALSE = /^(false|False|FALSE|(n|N|no|No|NO|off|Off|OFF))$/;
const INTEGER = /^[-+]?(0x[0-9a-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;
/** Numbers that YAML 1.1 and 1.2 agree on, and that do not look like a version or a commit. */
const UNMISTAKABLE = /^(0x[0-9a-fA-F]+|0o[0-7]+|-?(0|[1-9]\d*)?(\.(0|\d*[1-9]))?(e[-+]\d+)?)$/;

const ambiguity = (text: string, value: boolean | number): string =>
  `${text} is read as ${value}, as kubectl reads it. Write ${value} if you mean that, or put it in quotes to keep it as text.`;

export function readBoolean(text: string): PlainScalar | undefined {
  const match = TRUE.exec(text) ?? FALSE.exec(text);
  if (!match) return undefined;
  const value = TRUE.test(text);
  return match[2] === undefined ? { value } : { value, warning: ambiguity(text, value) };
}

export const TOO_MANY_DIGITS = 'This number has too many digits to be kept exactly. If it is an ID, put it in quotes.';

/** For a number that a script worked out, as with JSON.parse. A round one, such as 1e18, is taken to be meant. */
export const looksRounded = (value: unknown): boolean =>
  typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER && Number(value.toPrecision(9)) !== value;

/** For a whole number as it is written. */
export const hasTooManyDigits = (text: string): boolean =>
  INTEGER.test(text) && Number(text.replace(/^[-+]/, '')) > Number.MAX_SAFE_INTEGER;

export function readNumber(text: string): PlainScalar | undefined {
  if (NOT_FINITE.test(text)) return { value: 0, error: `JSON, and so Kubernetes, has no ${text}. Put it in quotes.` };
  const digits = text.replaceAll('_', '');
  const isInteger = INTEGER.test(digits);
  if (!isInteger && !FLOAT.test(digits)) return undefined;
  const unsigned = digits.replace(/^[-+]/, '');
  const magnitude = Number(isInteger ? unsigned.replace(/^0(?=\d)/, '0o') : unsigned);
  if (!Number.isFinite(magnitude)) return undefined;
  const value = digits.startsWith('-') && magnitude !== 0 ? -magnitude : magnitude;
  if (hasTooManyDigits(unsigned)) return { value, error: TOO_MANY_DIGITS };
  return UNMISTAKABLE.test(text) ? { value } : { value, warning: ambiguity(text, value) };
}

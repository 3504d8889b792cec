/** Argo CD skips any file that holds this text, and then prunes the file's objects. */
export const ARGOCD_SKIP_MARKER = '+argocd:skip-file-rendering';

/** Text that no YAML version takes for anything else: no leading digit, and no colon or hash that could end it. */
const PLAIN = /^(?:[A-Za-z/]|--[a-z])(?:[\w./@=+()',;-]|:(?=[^ ])| (?=[^ #]))*$/;
/** `PLAIN` takes stack for each character, and would run out on a text of many megabytes. */
const MAX_PLAIN_LENGTH = 2 ** 20;
const KEYWORD = /^(?:y|n|yes|no|on|off|true|false|null|e[-+]?\d+)$/i;
/** Starts with a digit and is still no number: a quantity, a duration or a CIDR. */
const PLAIN_WITH_DIGIT = /^(?:[1-9]\d*(?:[KMGT]i|[mhs])|\d+\.\d+\.\d+\.\d+\/\d+)$/;

/** Characters that JSON leaves bare and that YAML forbids, takes for a line end, or hides from a reviewer. */
const NEEDS_ESCAPE = /[\u007f-\u00a0\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/g;
// eslint-disable-next-line no-control-regex -- control characters are what it looks for
const UNSAFE_IN_BLOCK = /^\s|[ \t](?:\n|$)|\n\n$|[\u0000-\u0008\u000b-\u001f]/;

export const unicodeEscape = (character: string): string =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Text on one line that reads back the same under YAML 1.1 and 1.2. */
export function inlineText(text: string): string {
  const isPlain =
    text.length <= MAX_PLAIN_LENGTH && (PLAIN.test(text) ? !KEYWORD.test(text) : PLAIN_WITH_DIGIT.test(text));
  if (isPlain && !text.includes(ARGOCD_SKIP_MARKER)) return text;
  return JSON.stringify(text)
    .replace(NEEDS_ESCAPE, unicodeEscape)
    .replaceAll(ARGOCD_SKIP_MARKER, unicodeEscape('+') + ARGOCD_SKIP_MARKER.slice(1));
}

/** Text of several lines as a literal block, so that a diff shows the line that changed. Undefined for one line, and where that is unsafe. */
export function blockText(text: string, newLine: string): string | undefined {
  if (!text.includes('\n')) return undefined;
  if (UNSAFE_IN_BLOCK.test(text) || text.search(NEEDS_ESCAPE) >= 0 || text.includes(ARGOCD_SKIP_MARKER))
    return undefined;
  const endsLine = text.endsWith('\n');
  // An empty line gets no indentation.
  return (endsLine ? '|' : '|-') + `\n${endsLine ? text.slice(0, -1) : text}`.replace(/\n(?!\n)/g, newLine);
}

/** YAML 1.1 takes an exponent for a number only after a decimal point. */
export function numberText(value: number): string {
  if (Number.isSafeInteger(value)) return String(value);
  const text = Number.isInteger(value) ? value.toExponential() : String(value);
  return text.replace(/^(-?\d+)e/, '$1.0e');
}

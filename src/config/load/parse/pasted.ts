/** What a chat, a web page or a merge leaves in a file. A parser's own message for these points elsewhere. */
const LEFTOVERS: readonly (readonly [RegExp, string])[] = [
  [/^```/m, 'This is a Markdown code fence. Remove it, and the one at the end.'],
  [/^(<{7}|={7}|>{7})( |$)/m, 'This is the marker of a merge conflict. Resolve the conflict.'],
  [/(?<=^[ -]*|:)[\u00a0\u2007\u202f\u3000]/m, 'This is a no-break or wide space, not a plain one. Type it again.'],
  [/(?<=^\s*|: )[\u201c\u201d]/m, 'This is a curly quote. Type a straight one.'],
];

/** The cause of a syntax error at an offset, if it is such a leftover on that line or on the one before. */
export function leftoverNear(text: string, offset: number): { message: string; offset: number } | undefined {
  const lineStart = text.lastIndexOf('\n', offset - 1);
  const start = lineStart <= 0 ? 0 : text.lastIndexOf('\n', lineStart - 1) + 1;
  const lines = text.slice(start, text.includes('\n', offset) ? text.indexOf('\n', offset) : undefined);
  const [pattern, message] = LEFTOVERS.find(([candidate]) => candidate.test(lines)) ?? [];
  return pattern && message !== undefined ? { message, offset: start + lines.search(pattern) } : undefined;
}

import { decodeText, readBytes } from '../../config/load/parse/text';
import type { Finding, Severity } from '../../data/findings/finding';
import { counted } from '../../data/findings/wording';
import { groupBy } from '../../data/groups';
import { remembering } from '../../data/memoize';
import { printable, type Colour, type Paint } from './style';

const COLOURS: Readonly<Record<Severity, Colour>> = { error: 'red', warning: 'yellow', info: 'cyan' };

export function location({ file, line, column, path }: Finding): string {
  if (file === undefined) return path ?? '';
  return [file, line, column].filter((part) => part !== undefined).join(':');
}

/** The cause on one line and the fix on the next. */
function messageLines(message: string): string[] {
  const [cause = '', fix] = printable(message).split(/(?<=[^.]\.) (?=[A-Z])(.*)/);
  return fix === undefined ? [`  ${cause}`] : [`  ${cause}`, `  ${fix}`];
}

/** Findings for people, each with its source line. */
export function findingsAsText(findings: readonly Finding[], paint: Paint): string {
  const excerptOf = excerptReader(findings, paint);
  const blocks = findings.map((finding) => {
    const { severity, rule, message } = finding;
    const heading =
      `${paint(COLOURS[severity], severity)} ${paint('bold', rule)}  ${printable(location(finding))}`.trimEnd();
    return `${[heading, ...messageLines(message), ...excerptOf(finding)].join('\n')}\n\n`;
  });
  return blocks.join('');
}

const escapeData = (text: string): string => text.replace(/[%\r\n]/g, encodeURIComponent);
const escapeProperty = (text: string): string => text.replace(/[%\r\n:,]/g, encodeURIComponent);

const GITHUB_LEVELS: Readonly<Record<Severity, string>> = { error: 'error', warning: 'warning', info: 'notice' };

/** GitHub shows this many annotations of each severity in a step. The rest are only in the log, without their place. */
const MOST_ANNOTATIONS = 10;

/** Over the limit, the last annotation says how many more there are, and those get their place in their message. */
function withinGitHubLimit(findings: readonly Finding[]): Finding[] {
  const bySeverity = groupBy(findings, ({ severity }) => severity);
  const counts = { error: 0, warning: 0, info: 0 };
  return findings.flatMap((finding) => {
    const { severity, rule, message } = finding;
    const [position, total] = [++counts[severity], bySeverity.get(severity)?.length ?? 0];
    if (total <= MOST_ANNOTATIONS || position < MOST_ANNOTATIONS) return finding;
    const logged = { ...finding, message: `${`${rule} ${location(finding)}`.trimEnd()}: ${message}` };
    if (position > MOST_ANNOTATIONS) return logged;
    const rest = counted(total - position + 1, `more ${GITHUB_LEVELS[severity]}`);
    return [
      { severity, rule: rest, message: "GitHub shows only ten annotations a step. The step's log has them all." },
      logged,
    ];
  });
}

/** Workflow commands, which GitHub shows on the lines of a pull request. `inWorkspace` gives a file's path in the checkout. */
export function findingsAsGitHub(findings: readonly Finding[], inWorkspace: (file: string) => string): string {
  const commands = withinGitHubLimit(findings).map(({ severity, rule, message, file, line, column }) => {
    const properties = Object.entries({ file: file && inWorkspace(file), line, col: column, title: rule })
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => `${key}=${escapeProperty(String(value))}`);
    return `::${GITHUB_LEVELS[severity]} ${properties.join(',')}::${escapeData(message)}\n`;
  });
  return commands.join('');
}

/** `2 errors, 1 warning`. */
export function tally(findings: readonly Finding[]): string {
  const count = (severity: Severity): number => findings.filter((finding) => finding.severity === severity).length;
  return `${counted(count('error'), 'error')}, ${counted(count('warning'), 'warning')}`;
}

const MAX_WIDTH = 110;

/** Findings reach CI logs. Any line that might carry a secret is left out, whichever rule points at it. */
const MAY_HOLD_SECRET =
  /\b(value|data|stringData|raw)\b|key|token|secret|passw|credential|auth|:\/\/[^/\s]*@|(?=[\w+/=-]*\d)[\w+/=-]{24,}/i;

/** A line that opens a block in which any value may be a secret. */
const OPENS_SECRET_BLOCK = /^\W*(data|stringData|raw|env)\W*:/;
const IN_SECRET_BLOCK = /\b(data|stringData|raw|env)\b/;

function linesOf(file: string): string[] {
  try {
    return decodeText(readBytes(file)).split('\n');
  } catch {
    // The finding itself says why the file cannot be read.
    return [];
  }
}

/** Gives the source line of a finding and a pointer below it, where it has one that is safe to print. */
function excerptReader(findings: readonly Finding[], paint: Paint): (finding: Finding) => string[] {
  const read = remembering((file) => {
    const lines = linesOf(file);
    return { lines, firstBlock: lines.findIndex((text) => OPENS_SECRET_BLOCK.test(text)) };
  });
  const withSecrets = new Set(findings.filter(({ rule }) => rule.includes('secret')).map(({ file }) => file));
  return ({ file, line, column = 1, path = '' }) => {
    if (file === undefined || line === undefined || withSecrets.has(file)) return [];
    const { lines, firstBlock } = read(file);
    // A syntax error has no path, so any such block that opens above its line may contain it.
    if (path ? IN_SECRET_BLOCK.test(path) : firstBlock >= 0 && firstBlock < line) return [];
    const whole = lines[line - 1] ?? '';
    const start = whole.length > MAX_WIDTH ? Math.max(0, column - 1 - MAX_WIDTH / 2) : 0;
    const surroundings = whole.slice(Math.max(0, start - MAX_WIDTH), start + 2 * MAX_WIDTH);
    if (whole.trim() === '' || MAY_HOLD_SECRET.test(surroundings)) return [];
    const text = whole.slice(start, start + MAX_WIDTH);
    const indent = ' '.repeat(printable(text.slice(0, column - start - 1)).length);
    return [
      `  ${paint('dim', `${line} |`)} ${printable(text)}`,
      `  ${paint('dim', `${' '.repeat(String(line).length)} |`)} ${indent}^`,
    ];
  };
}

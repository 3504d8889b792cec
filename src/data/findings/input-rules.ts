import type { DraftFinding, Severity } from './finding';
import type { Place } from './place';

export interface RuleDescription {
  readonly severity: Severity;
  /** What it finds and why that matters, in Markdown, for the page of rules. */
  readonly description: string;
}

/** What is found while input is read, before any check runs. An error among these cannot be waived. */
export const INPUT_RULES = {
  'parse-error': {
    severity: 'error',
    description:
      'A file cannot be read as YAML, JSON or TypeScript. A repeated key and a tab as indentation count, as they do for kubectl. A file must be UTF-8, or UTF-16 with a byte order mark, and the later lines of a quoted text must be indented further than its key. A TypeScript config may not import a name that is not exported.',
  },
  'unfinished-script': {
    severity: 'error',
    description:
      "A TypeScript config left work running that might still add to it. The command waits five seconds for such work, and the library's functions cannot wait at all. It is a warning if the command finds only an interval left.",
  },
  'limit-exceeded': {
    severity: 'error',
    description:
      "A file has over 256 MiB or 100 levels of nesting. Or its aliases, or a script's shared values, expand to over 1,000,000 values and over 100 times the values written.",
  },
  'ambiguous-value': {
    severity: 'warning',
    description:
      'An unquoted value such as `on`, `no`, `0755` or `1.10` may not mean what it looks like. It is read as kubectl reads it.',
  },
  'blank-key': {
    severity: 'warning',
    description:
      'A key that limits access has nothing after it, such as `port:` or `matchLabels:` in a raw rule. Kubernetes takes it as left out, and allows every port or every pod.',
  },
  'unknown-field': {
    severity: 'error',
    description:
      'A key is misspelt, in the wrong place, or from a newer operator. Helm or the cluster would drop it in silence.',
  },
  'missing-field': { severity: 'error', description: 'A required key is missing, or has nothing after it.' },
  'invalid-value': {
    severity: 'error',
    description:
      'A value has the wrong type or format: a CIDR, name, label, quantity, port, duration or schedule, a repeated item, or an empty list of peers or ports. A whole number past 2^53, such as a chat ID, would be rounded, so it must be quoted.',
  },
  'unexpanded-variable': {
    severity: 'error',
    description:
      'A `${NAME}` is left from a substitution that Argo CD does not do. It is a warning in annotations and `env` values, and is fine in `config.raw`, workspace files and commands.',
  },
  'unchecked-field': {
    severity: 'warning',
    description:
      'A field passes through without a full check, because the CRD of that operator release is not at hand or has a rule that only the API server can run.',
  },
  'no-such-file': {
    severity: 'error',
    description:
      'An entry of `include` or `operator.crds` matches no file. It is a warning for a glob in a folder that exists.',
  },
  'empty-file': {
    severity: 'warning',
    description:
      'An included file holds no object, as a failed export leaves it. What it held before would leave the render.',
  },
  'operator-crds': {
    severity: 'error',
    description:
      'The operator release has no built-in CRDs and `operator.crds` does not supply them, or supplies something else.',
  },
  'agent-schema': {
    severity: 'error',
    description: "The file that `agentSchema` names is not a JSON Schema of the agent's config.",
  },
  'wrong-api-version': {
    severity: 'error',
    description:
      "An included NetworkPolicy, or one of the operator's kinds, has an old or unknown API version. Passing it through would skip every check.",
  },
  'dropped-from-export': {
    severity: 'info',
    description:
      'An included `kubectl get` export held status, server-set metadata or an object that an instance owns. It is left out.',
  },
  'unknown-scope': {
    severity: 'warning',
    description: 'An included object of an unknown kind has no namespace, so it is taken to be cluster-scoped.',
  },
  'unknown-peer': {
    severity: 'error',
    description:
      'A peer or a narrowing names an entry of `cluster` that is not set, or an instance that does not exist.',
  },
  'unknown-port': {
    severity: 'error',
    description:
      'A port is named by a role that the instance does not have, or in an egress rule whose peers are not all instances.',
  },
  'construct-error': {
    severity: 'error',
    description:
      "A construct's own validation failed, or one of its objects or JSON patches could not be serialized or applied. So is a props object that changes after its construct is made.",
  },
  'ignored-dependency': {
    severity: 'warning',
    description:
      'A construct in an Environment has `addDependency`. It changes no file, since Argo CD orders objects by their sync waves.',
  },
  'unused-waiver': {
    severity: 'warning',
    description:
      'A waiver matches no finding, or names a rule that was merged or dropped. Correct or remove it, or it will hide the next finding.',
  },
  'foreign-file': {
    severity: 'error',
    description:
      'The output folder holds a manifest that `synth` did not write. It will neither delete it nor let it ship unchecked.',
  },
  drift: { severity: 'error', description: 'Under `synth --check`, a file would be added, changed or removed.' },
} as const satisfies Record<string, RuleDescription>;

export type InputRuleId = keyof typeof INPUT_RULES;

export function inputFinding(rule: InputRuleId, message: string, place: Place | undefined): DraftFinding {
  return { rule, severity: INPUT_RULES[rule].severity, message, place };
}

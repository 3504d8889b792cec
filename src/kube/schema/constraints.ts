import { quote } from '../../data/findings/wording';
import { isDnsLabel, isDnsSubdomain, isLabelKey, isLabelValue } from '../names';
import { durationSeconds, QUANTITY, whyNotCron } from './formats';
import { NETWORK_CONSTRAINTS } from './network-constraints';

// The formats that a schema names with `constraint`.

type TextConstraint = (text: string) => string | undefined;

function mustBe(what: string, holds: RegExp | ((text: string) => boolean), fix: string): TextConstraint {
  const test = holds instanceof RegExp ? (text: string): boolean => holds.test(text) : holds;
  return (text) => (test(text) ? undefined : `is ${quote(text)}, which is not ${what}. ${fix}`);
}

/** Go reads an empty string as a field that is not set. */
function unlessBlank(constraint: TextConstraint): TextConstraint {
  return (text) => (text === '' ? undefined : constraint(text));
}

const LABEL_FIX = 'Use at most 63 lower-case letters, digits and dashes, with a letter or digit at each end.';
const KEY_FIX =
  'Use at most 63 letters, digits, dashes, dots and underscores, after an optional prefix such as example.com/.';

const quantity = unlessBlank(mustBe('a quantity', QUANTITY, 'Write a number and a unit, such as 500m, 512Mi or 10Gi.'));

const logLevel = mustBe(
  'a log level',
  /^(debug|info|error|panic|[1-9]\d*)$/i,
  'Use debug, info, error, panic or a number from 1.',
);

const TEXT_CONSTRAINTS = {
  dnsLabel: mustBe('a valid name', isDnsLabel, LABEL_FIX),
  optionalDnsLabel: unlessBlank(mustBe('a valid name', isDnsLabel, LABEL_FIX)),
  namespace: mustBe("a namespace's name", isDnsLabel, `Names are matched exactly, with no wildcards. ${LABEL_FIX}`),
  objectName: unlessBlank(
    mustBe("an object's name", isDnsSubdomain, 'Use at most 253 lower-case letters, digits, dashes and dots.'),
  ),
  pathSegment: mustBe(
    "an object's name",
    /^(?!\.\.?$)[^/%\p{Cc}]{1,253}$/u,
    'Use 1 to 253 characters, with no slash or percent sign.',
  ),
  apiVersion: mustBe(
    'an API version',
    /^([a-z0-9][a-z0-9.-]*\/)?[a-z][a-z0-9]*$/,
    'Write v1, or a group and a version such as apps/v1.',
  ),
  kind: mustBe('a kind', /^[A-Z][A-Za-z0-9]{0,62}$/, 'Write it as Kubernetes does, such as ConfigMap.'),
  namespacedName: mustBe(
    'a namespace and a name',
    (text) => /^[^/]+\/[^/]+$/.test(text) && isDnsLabel(text.slice(0, text.indexOf('/'))),
    'Write NAMESPACE/NAME, such as agents/support.',
  ),
  hostname: unlessBlank(
    mustBe(
      'a host name',
      (text) => isDnsSubdomain(text.replace(/^\*\./, '')),
      'Write it in lower case, with no scheme, port or path, such as agent.example.com.',
    ),
  ),
  labelKey: mustBe("a label's key", isLabelKey, KEY_FIX),
  labelValue: mustBe(
    "a label's value",
    isLabelValue,
    'Use at most 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end.',
  ),
  annotationKey: mustBe("an annotation's key", (text) => isLabelKey(text.toLowerCase()), KEY_FIX),
  // The message does not quote the name, since `NAME=secret` is the usual way to get it wrong.
  envName: (text: string): string | undefined =>
    /^[\x20-\x3c\x3e-\x7e]+$/.test(text)
      ? undefined
      : 'is not the name of an environment variable. Use printable ASCII with no "=", and put the rest under value.',
  quantity: (value: string | number): string | undefined => quantity(String(value)),
  imageTag: unlessBlank(
    mustBe(
      'an image tag',
      /^\w[\w.-]{0,127}(@\w+:[0-9a-f]{32,})?$/,
      'Write only what follows the colon, such as 2026.2.3.',
    ),
  ),
  imageDigest: unlessBlank(
    mustBe('an image digest', /^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$/, 'Write sha256: and 64 hex digits.'),
  ),
  scrapeDuration: unlessBlank(
    mustBe('a Prometheus duration', /^(0|(\d+y)?(\d+w)?(\d+d)?(\d+h)?(\d+m)?(\d+s)?(\d+ms)?)$/, 'Write 30s or 1m.'),
  ),
  listenAddress: mustBe(
    'an address to listen on',
    (text) => /^(|[\w.-]+|\[[0-9a-f:]+\]):[1-9]\d*$/i.test(text) && Number(text.split(':').at(-1)) <= 65535,
    'Write :8443. To serve no metrics, set metrics.enabled to false.',
  ),
  goDuration: unlessBlank(
    mustBe(
      'a duration',
      (text) => durationSeconds(text) !== undefined,
      'Use h, m and s, such as 24h or 90m. There is no d.',
    ),
  ),
  accessMode: mustBe(
    'an access mode',
    /^(ReadWriteOnce|ReadOnlyMany|ReadWriteMany|ReadWriteOncePod)$/,
    'Use ReadWriteOnce, ReadOnlyMany, ReadWriteMany or ReadWriteOncePod.',
  ),
  logLevel: (value: string | number): string | undefined => logLevel(String(value)),
  tagOrDigest: ({ tag, digest }: { tag?: string; digest?: string }): string | undefined =>
    tag === '' && !digest ? 'has an empty tag and no digest. Set one of them.' : undefined,
  version: mustBe('a release number', /^v?\d+\.\d+\.\d+(-[\w.]+)?$/, 'Write all three parts, such as 0.38.3.'),
  cron: unlessBlank((text) => {
    const reason = whyNotCron(text);
    return reason && `is ${quote(text)}, which is not a cron schedule: ${reason}. For 02:00 daily, write "0 2 * * *".`;
  }),
  repositoryPath: mustBe(
    'a path inside a repository',
    (text) => text !== '' && !/^\/|\\|(^|\/)\.\.(\/|$)/.test(text),
    'Write it from the repository\'s root, with forward slashes and no "..".',
  ),
  notBlank: (text: string): string | undefined => (text.trim() === '' ? 'is blank. Fill it in.' : undefined),
};

/** A StatefulSet labels each pod with its name and an 11-character suffix, and a label holds 63. */
const MAX_INSTANCE_NAME_LENGTH = 52;

/** Helm's own limit. */
const MAX_RELEASE_NAME_LENGTH = 53;

function instanceName(name: string): string | undefined {
  if (name.length > MAX_INSTANCE_NAME_LENGTH) {
    return `has ${name.length} characters. Past ${MAX_INSTANCE_NAME_LENGTH}, the StatefulSet can never create its pod. Shorten it.`;
  }
  if (/^[a-z]([-a-z0-9]*[a-z0-9])?$/.test(name)) return undefined;
  return `is ${quote(name)}, which a Service cannot be named. Use lower-case letters, digits and dashes, with a letter first.`;
}

function releaseName(name: string): string | undefined {
  if (name.length <= MAX_RELEASE_NAME_LENGTH && isDnsSubdomain(name)) return undefined;
  return `is ${quote(name)}, which is not a release name. Use at most ${MAX_RELEASE_NAME_LENGTH} lower-case letters, digits, dashes and dots.`;
}

/** The message never quotes the URL, since it may hold a password. */
function repositoryUrl(url: string): string | undefined {
  if (/^\w+:\/\/[^/@]*:[^/@]*@/.test(url))
    return 'holds a password, which would be committed. Give Argo CD a repository Secret instead.';
  return /^(\w+:\/\/|[\w.-]+@[\w.-]+:)[^\s*]+$/.test(url)
    ? undefined
    : 'is not a Git URL. Write https://HOST/PATH or git@HOST:PATH.';
}

function clusterComponent(component: {
  namespace?: string;
  podLabels?: object;
  cidr?: string;
  cidrs?: readonly string[];
}): string | undefined {
  if (component.namespace !== undefined) return undefined;
  if (component.podLabels) return 'has podLabels and no namespace. Say where those pods run.';
  return (component.cidr ?? component.cidrs?.[0])
    ? undefined
    : 'does not say where it is. Give it a namespace or a cidr.';
}

function destination({ server, name }: { server?: string; name?: string }): string | undefined {
  return (server === undefined) === (name === undefined) ? 'needs exactly one of server and name.' : undefined;
}

const CONFIG_CONSTRAINTS = { instanceName, releaseName, repositoryUrl, clusterComponent, destination };

const TABLE = { ...TEXT_CONSTRAINTS, ...NETWORK_CONSTRAINTS, ...CONFIG_CONSTRAINTS };

export type ConstraintName = keyof typeof TABLE;

/**
 * Says what is wrong with a value and how to fix it, in words that follow the value's path; nothing if it is fine.
 * The value already has the type that its schema asks for.
 */
export function constraintMessage(name: ConstraintName, value: unknown): string | undefined {
  return (TABLE[name] as (value: unknown) => string | undefined)(value);
}

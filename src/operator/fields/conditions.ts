import { posix } from 'node:path';
import type { ClusterDefaultsSpec, InstanceSpec } from '../../../imports/openclaw';
import { series } from '../../data/findings/wording';
import { textAt, valueAt } from '../../data/values';
import { durationSeconds } from '../../kube/schema/formats';
import { createsRole } from '../derived-names';
import { ingressControllerOf, operatorAnnotations, type IngressController } from '../ingress';
import { servicePorts } from '../pods';
import { isSkillPack, skillListsOf } from '../workspaces';
import { when, type Condition, type Unread } from './field';

// When the operator does not read a field of an instance. The table in instance.ts says which field.

export interface InstanceSettings {
  readonly spec: InstanceSpec;
  readonly clusterDefaults: ClusterDefaultsSpec | undefined;
  /** The agent's own config, where the render has it. */
  readonly agentConfig: unknown;
}

type Unless = Condition<InstanceSettings>;

const sibling = (key: string, reason: string, more?: Omit<Unread, 'reason'>): Unless =>
  when((_, { parent }) => parent[key], `beside ${key}, ${reason}`, more);

const noSibling = (key: string): Unless => when((_, { parent }) => !parent[key], `without ${key}`);

// Images

export const besideDigest = sibling('digest', 'which decides what runs', {
  severity: 'info',
  fix: 'It is fine as a note of the version, if you change the two together.',
});

export const underDefaultDigest: Unless = when(
  ({ clusterDefaults }) => clusterDefaults?.image?.digest,
  "beside the cluster defaults' image.digest, which runs in its place",
  { fix: 'Give this instance a digest of its own, or remove that one.' },
);

/** The operator's former default, which it replaces wherever it finds it. */
export const SWAPPED_BROWSER = 'ghcr.io/browserless/chromium';
const HEADLESS_SHELL = /^((docker\.io\/)?chromedp\/headless-shell)?$/;

export const swappedBrowser: Unless = when(
  (_, { value }) => value === SWAPPED_BROWSER,
  `as ${SWAPPED_BROWSER}: the operator runs chromedp/headless-shell in its place, with the same tag or digest`,
  { fix: 'Remove the image, or mirror it under another name.' },
);

export const swappedBrowserTag: Unless = when(
  (_, { value, parent }) => value === 'latest' && HEADLESS_SHELL.test(textAt(parent, ['repository']) ?? ''),
  'as latest, which the operator changes to stable',
  { fix: 'Name a version, or remove it.' },
);

// Updates

const autoUpdateOff = { rule: 'auto-update-with-digest', fix: 'Remove one of the two.' };

export const pinnedByDigest: Unless = when(
  ({ spec }) => spec.image?.digest,
  'while spec.image.digest pins the image',
  autoUpdateOff,
);

export const pinnedByDefaultDigest: Unless = when(
  ({ clusterDefaults }) => clusterDefaults?.image?.digest,
  "while the cluster defaults' image.digest pins the image",
  autoUpdateOff,
);

/** The operator resolves `latest` to a version. Its parser takes one without a minor or patch number too. */
const UPDATABLE_TAG = /^(|latest|v?\d+(\.\d+){0,2}(-[a-z\d-]+(\.[a-z\d-]+)*)?)$/i;

export const tagIsNoVersion: Unless = when(
  ({ spec }) => !UPDATABLE_TAG.test(spec.image?.tag ?? ''),
  'while spec.image.tag is no version, since the operator cannot tell which release is newer',
  { fix: 'Use a tag such as 2026.6.1, or turn autoUpdate off.' },
);

export const repositoryHasNoHost: Unless = when(
  ({ spec }) => spec.image?.repository && !/^[^/]*\.[^/]*\//.test(spec.image.repository),
  "while spec.image.repository does not start with its registry's domain, where the operator looks for releases",
  { fix: 'Write the repository in full, or turn autoUpdate off.' },
);

export const noRollback: Unless = when(
  ({ spec }) => spec.autoUpdate?.rollbackOnFailure === false,
  'while rollbackOnFailure is false, since the health of an update is then not checked',
);

// The agent's config and workspace

export const besideConfigMapRef = sibling('configMapRef', 'which is read in its place');

const hasOwnOrigins = ({ agentConfig }: InstanceSettings): boolean =>
  valueAt(agentConfig, ['gateway', 'controlUi', 'allowedOrigins']) !== undefined;

export const besideOwnOrigins: Unless = when(
  hasOwnOrigins,
  "beside gateway.controlUi.allowedOrigins in the agent's config, to which the operator adds nothing",
  { fix: 'List every origin in one of the two, and remove the other.' },
);

export const besideOwnTailscaleLogin: Unless = when(
  ({ agentConfig }) => valueAt(agentConfig, ['gateway', 'auth', 'allowTailscale']) === false,
  "while the agent's config sets gateway.auth.allowTailscale to false",
);

export const behindTrustedProxy: Unless = when(
  ({ agentConfig }) => textAt(agentConfig, ['gateway', 'auth', 'mode']) === 'trusted-proxy',
  "while the agent's config sets gateway.auth.mode to trusted-proxy, which takes no token",
);

export const noSkillPack: Unless = when(
  ({ spec }) =>
    !skillListsOf(spec).some(([, skills]) => skills.some(isSkillPack)) &&
    !(spec.selfConfigure?.enabled && spec.selfConfigure.allowedActions?.includes('skills')),
  'without a skill that starts with pack:',
);

const isNamed = (path: readonly unknown[], ...names: string[]): boolean => names.includes(String(path.at(-1)));
const OPERATOR_FILES = ['ENVIRONMENT.md', 'BOOTSTRAP.md', 'SELFCONFIG.md', 'selfconfig.sh'];
const OWN_FILE = 'the operator writes a file of that name over it';

export const environmentFile: Unless = when((_, { path }) => isNamed(path, 'ENVIRONMENT.md'), `because ${OWN_FILE}`, {
  fix: 'Give it another name.',
});

export const bootstrapFile: Unless = when(
  ({ spec }, { path }) => isNamed(path, 'BOOTSTRAP.md') && spec.workspace?.bootstrap?.enabled !== false,
  `because ${OWN_FILE}`,
  { fix: 'Set spec.workspace.bootstrap.enabled to false, or give it another name.' },
);

export const selfConfigureFile: Unless = when(
  ({ spec }, { path }) => isNamed(path, 'SELFCONFIG.md', 'selfconfig.sh') && spec.selfConfigure?.enabled,
  `under selfConfigure, where ${OWN_FILE}`,
  { fix: 'Give it another name.' },
);

/** The files of a ConfigMap cannot be seen from here, so any path may be one of them. */
export const noSuchFile: Unless = when(
  ({ spec }, { path, value }) => {
    const workspace = valueAt(spec, path.slice(0, -3));
    const isSeeded = valueAt(workspace, ['initialFiles', posix.normalize(String(value))]) !== undefined;
    return !isSeeded && !valueAt(workspace, ['configMapRef']) && !OPERATOR_FILES.includes(String(value));
  },
  "because the workspace's initialFiles has no file of that path",
  { fix: 'Correct the path, or add the file.' },
);

export const noAllowedActions: Unless = when(
  ({ spec }) => !spec.selfConfigure?.allowedActions?.length,
  'without allowedActions, except that the agent gets a token for the API server',
);

// The pod

export const onInClusterDefaults: Unless = when(
  ({ clusterDefaults }, { path, value }) => value === false && valueAt(clusterDefaults, path) === true,
  'as false while the cluster defaults turn it on, since either one is enough',
  { evenAsDefault: true, fix: 'Move it from the cluster defaults to instanceDefaults, or remove it here.' },
);

export const operatorHash: Unless = when(
  (_, { path }) => isNamed(path, 'openclaw.rocks/config-hash', 'openclaw.rocks/secret-hash'),
  'because the operator sets that annotation itself',
  { fix: 'To restart the pod, change an annotation of your own.' },
);

export const noReadinessProbe: Unless = when(
  ({ spec }) => spec.probes?.readiness?.enabled === false,
  'while probes.readiness.enabled is false, since it is part of that probe',
);

export const noOwnAccount: Unless = when(({ spec }) => !createsRole(spec), 'while createServiceAccount is false');
export const noAuthKey = noSibling('authKeySecretRef');
export const noSetupKey = noSibling('setupKeySecretRef');

// Storage

const isScaled = ({ spec }: InstanceSettings): boolean => spec.availability?.autoScaling?.enabled === true;
const isEphemeral = ({ spec }: InstanceSettings): boolean => spec.storage?.persistence?.enabled === false;

export const besideClaim = sibling('existingClaim', 'which is used as it is');
export const besideDataClaim: Unless = (settings, field) =>
  isScaled(settings) ? undefined : besideClaim(settings, field);

export const scaled: Unless = when(
  isScaled,
  'under availability.autoScaling, where each replica starts on an empty claim of its own',
);

export const claimIsAlwaysKept: Unless = when(
  (settings, { parent }) => isScaled(settings) || parent.existingClaim,
  'beside existingClaim or under availability.autoScaling, since those claims always outlive the instance',
);

const NO_VOLUME = 'while storage.persistence.enabled is false, since there is no volume to back up';

export const noVolume: Unless = when(isEphemeral, NO_VOLUME);
export const noJob: Unless = when((settings) => isEphemeral(settings) && !settings.spec.restoreFrom, NO_VOLUME);
export const noSchedule: Unless = when(({ spec }) => !spec.backup?.schedule, 'without backup.schedule');

export const backupTimeoutOutOfRange: Unless = when((_, { value }) => {
  const seconds = durationSeconds(String(value)) ?? 0;
  return seconds < 5 * 60 || seconds > 24 * 3600;
}, 'outside 5m to 24h, where the operator takes the nearer of those two');

// Networking

export const noPolicy: Unless = when(
  ({ spec }) => spec.security?.networkPolicy?.enabled === false,
  'while security.networkPolicy.enabled is false',
);

export const noMetrics: Unless = when(
  ({ spec }) => spec.observability?.metrics?.enabled === false,
  'while observability.metrics.enabled is false',
);

export const noMetricsServicePort: Unless = when(
  ({ spec }) => !servicePorts(spec).some(({ name }) => name === 'metrics'),
  "while another port of the Service has the metrics port's number, since it scrapes the one named metrics",
  { fix: 'Give that port the name metrics, or another number.' },
);

export const notAllowedPeers: Unless = when(
  (_, { parent }) => parent.from !== 'AllowedPeers',
  'unless metricsIngress.from is AllowedPeers',
);

export const noMetricsNamespaces: Unless = when(
  ({ spec }) => !spec.networking?.metricsIngress?.allowedNamespaces?.length,
  'without allowedNamespaces, which is all that it narrows',
);

export const noParentRefs: Unless = when(
  ({ spec }) => !spec.networking?.httpRoute?.parentRefs?.length,
  'without parentRefs, since no Gateway takes up the route',
  { fix: 'Name a Gateway there, or turn the route off.' },
);

const INGRESS_OFF = 'unless networking.ingress.enabled is true';
const hasIngress = ({ spec }: InstanceSettings): boolean => spec.networking?.ingress?.enabled === true;

export const noIngress: Unless = when((settings) => !hasIngress(settings), INGRESS_OFF);

/** With no Ingress, its host names still become the origins that the control UI allows. */
export const noIngressNorOrigins: Unless = when(
  (settings) => !hasIngress(settings) && hasOwnOrigins(settings),
  INGRESS_OFF,
);

export const besideUsersSecret = sibling('existingSecret', 'which holds the users');

export const operatorAnnotation: Unless = ({ spec }, { path, value }) => {
  const annotations = operatorAnnotations(spec);
  const key = String(path.at(-1));
  const set = Object.hasOwn(annotations, key) && annotations[key];
  if (!set || set.value === value) return undefined;
  return set.field
    ? { reason: `because the operator writes over it for security.${set.field}`, fix: 'Turn that off, or remove it.' }
    : { reason: `because the operator always sets it to ${set.value ?? ''}`, fix: 'Remove it.' };
};

/** A protection that only some controllers get. Asking to go without it is met anyway. */
export function controllerIsNot(...controllers: IngressController[]): Unless {
  const reason = `unless className contains ${series(controllers, 'or')}`;
  const rule = 'ignored-ingress-protection';
  return ({ spec }, { value }) => {
    const controller = ingressControllerOf(spec);
    if (controller && controllers.includes(controller)) return undefined;
    if (value === false) return { rule, reason, severity: 'info', fix: 'Remove it.' };
    const fix = "Set className, or use your controller's own annotations.";
    return { rule, reason: `${reason}, so the Ingress is served without it`, fix, evenAsDefault: true };
  };
}

/** The same for a protection that has an `enabled`, which is on by default or not. */
export function enabledUnderOtherThan(isOnByDefault: boolean, ...controllers: IngressController[]): Unless {
  const condition = controllerIsNot(...controllers);
  return (settings, field) =>
    (valueAt(field.value, ['enabled']) ?? isOnByDefault) === true ? condition(settings, field) : undefined;
}

export const realmUnderTraefik: Unless = when(
  ({ spec }) => ingressControllerOf(spec) === 'traefik',
  'unless className contains nginx, since the Middleware that the operator makes for Traefik has no realm',
  { rule: 'ignored-ingress-protection', fix: 'Remove it.' },
);

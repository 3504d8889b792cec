import type { InstanceSpec } from '../../../imports/openclaw';
import { series } from '../../data/findings/wording';
import { textAt, valueAt } from '../../data/values';
import { durationSeconds } from '../../kube/schema/formats';
import { fieldOf } from '../../kube/schema/schema';
import { AUTH_MODE_PATH } from '../agent';
import { createsRole } from '../derived-names';
import { classReads, ingressControllerOf, LIMIT, LOGIN, operatorAnnotations, type IngressController } from '../ingress';
import type { ClusterInstance } from '../instance';
import { CLUSTER_DEFAULTS_KIND, INSTANCE_KIND } from '../kinds';
import { servicePorts } from '../pods';
import { specWithEveryField } from '../release';
import { RELEASES } from '../versions';
import { isScaled } from '../volumes';
import { isSkillPack, skillListsOf } from '../workspaces';
import {
  fieldTable,
  ignored,
  type Condition,
  type FieldFacts,
  type IgnoredFields,
  type NoEffect,
  type WrittenField,
} from './field';

// What the first built-in release does with the fields of an instance. A later release states the same for those that it adds.

type Ignored = readonly IgnoredFields<ClusterInstance>[];

const beside =
  (key: string) =>
  (_: unknown, { parent }: WrittenField): unknown =>
    parent[key];

/** The operator's former default, which it replaces wherever it finds it. */
export const SWAPPED_BROWSER = 'ghcr.io/browserless/chromium';
const HEADLESS_SHELL = /^((docker\.io\/)?chromedp\/headless-shell)?$/;

/** The operator resolves `latest` to a version. Its parser takes one without a minor or patch number too. */
const UPDATABLE_TAG = /^(|latest|v?\d+(\.\d+){0,2}(-[a-z\d-]+(\.[a-z\d-]+)*)?)$/i;
const PINNED = { rule: 'auto-update-with-digest', fix: 'Remove one of the two.' };

const IMAGES: Ignored = [
  ignored('**.tag', beside('digest'), 'beside digest, which decides what runs', {
    severity: 'info',
    fix: 'It is fine as a note of the version, if you change the two together.',
  }),
  ignored(
    'image.tag',
    ({ clusterDefaults }) => clusterDefaults?.image?.digest,
    "beside the cluster defaults' image.digest, which runs in its place",
    { fix: 'Give this instance a digest of its own, or remove that one.' },
  ),
  ignored(
    'chromium.image.repository',
    (_, { value }) => value === SWAPPED_BROWSER,
    `as ${SWAPPED_BROWSER}: the operator runs chromedp/headless-shell in its place, with the same tag or digest`,
    { fix: 'Remove the image, or mirror it under another name.' },
  ),
  ignored(
    'chromium.image.tag',
    (_, { value, parent }) => value === 'latest' && HEADLESS_SHELL.test(textAt(parent, ['repository']) ?? ''),
    'as latest, which the operator changes to stable',
    { fix: 'Name a version, or remove it.' },
  ),
  ignored('autoUpdate.enabled', ({ spec }) => spec.image?.digest, 'while spec.image.digest pins the image', PINNED),
  ignored(
    'autoUpdate.enabled',
    ({ clusterDefaults }) => clusterDefaults?.image?.digest,
    "while the cluster defaults' image.digest pins the image",
    PINNED,
  ),
  ignored(
    'autoUpdate.enabled',
    ({ spec }) => !UPDATABLE_TAG.test(spec.image?.tag ?? ''),
    'while spec.image.tag is no version, since the operator cannot tell which release is newer',
    { fix: 'Use a tag such as 2026.6.1, or turn autoUpdate off.' },
  ),
  ignored(
    'autoUpdate.enabled',
    ({ spec }) => spec.image?.repository && !/^[^/]*\.[^/]*\//.test(spec.image.repository),
    "while spec.image.repository does not start with its registry's domain, where the operator looks for releases",
    { fix: 'Write the repository in full, or turn autoUpdate off.' },
  ),
  ignored(
    'autoUpdate.healthCheckTimeout',
    ({ spec }) => spec.autoUpdate?.rollbackOnFailure === false,
    'while rollbackOnFailure is false, since the health of an update is then not checked',
  ),
];

/** Why the operator replaces a file of a workspace with its own, whether the file is inline or in a ConfigMap. */
export function whyWrittenOver(file: string, isInMain: boolean, spec: InstanceSpec): NoEffect | undefined {
  const [cause, fix] = ['the operator writes a file of that name over it', 'Give it another name.'];
  if (file === 'ENVIRONMENT.md') return { reason: `because ${cause}`, fix };
  if (!isInMain) return undefined;
  if (file === 'BOOTSTRAP.md' && spec.workspace?.bootstrap?.enabled !== false)
    return {
      reason: `because ${cause}`,
      fix: 'Set spec.workspace.bootstrap.enabled to false, or give it another name.',
    };
  const isForSelfConfigure = ['SELFCONFIG.md', 'selfconfig.sh'].includes(file) && spec.selfConfigure?.enabled;
  return isForSelfConfigure ? { reason: `under selfConfigure, where ${cause}`, fix } : undefined;
}

const hasOwnOrigins = ({ agentConfig }: ClusterInstance): boolean =>
  valueAt(agentConfig, ['gateway', 'controlUi', 'allowedOrigins']) !== undefined;

const ANY_WORKSPACE = '{workspace,workspace.additionalWorkspaces}';
const NEVER_READ = 'because the operator never reads it';

const AGENT: Ignored = [
  ignored('config.raw', beside('configMapRef'), 'beside configMapRef, which is read in its place'),
  ignored(
    'gateway.controlUiOrigins',
    hasOwnOrigins,
    "beside gateway.controlUi.allowedOrigins in the agent's config, to which the operator adds nothing",
    { fix: 'List every origin in one of the two, and remove the other.' },
  ),
  ignored(
    'gateway.existingSecret',
    ({ agentConfig }) => textAt(agentConfig, AUTH_MODE_PATH) === 'trusted-proxy',
    "while the agent's config sets gateway.auth.mode to trusted-proxy, which takes no token",
  ),
  ignored(
    'tailscale.authSSO',
    ({ agentConfig }) => valueAt(agentConfig, ['gateway', 'auth', 'allowTailscale']) === false,
    "while the agent's config sets gateway.auth.allowTailscale to false",
  ),
  ignored(
    'skillPackUpdatePolicy',
    ({ spec }) =>
      !skillListsOf(spec).some(([, skills]) => skills.some(isSkillPack)) &&
      !(spec.selfConfigure?.enabled && spec.selfConfigure.allowedActions?.includes('skills')),
    'without a skill that starts with pack:',
  ),
  [
    `${ANY_WORKSPACE}.initialFiles.*`,
    ({ spec }, { path }) => {
      const why = whyWrittenOver(String(path.at(-1)), path[1] === 'initialFiles', spec);
      // An empty file is a choice too.
      return why && { ...why, evenAsDefault: true };
    },
  ],
  ignored(
    'selfConfigure.enabled',
    ({ spec }) => !spec.selfConfigure?.allowedActions?.length,
    'without allowedActions, except that the agent gets a token for the API server',
  ),
  ignored('observability.logging.level', () => true, NEVER_READ, { fix: "Set logging.level in the agent's config." }),
  ignored('observability.logging.format', () => true, NEVER_READ, {
    fix: "Set logging.consoleStyle in the agent's config.",
  }),
];

const POD: Ignored = [
  ignored(
    'runtimeDeps.{pnpm,python}',
    ({ clusterDefaults }, { path, value }) => value === false && valueAt(clusterDefaults, path) === true,
    'as false while the cluster defaults turn it on, since either one is enough',
    { evenAsDefault: true, fix: 'Move it from the cluster defaults to instanceDefaults, or remove it here.' },
  ),
  ignored(
    'podAnnotations.*',
    (_, { path }) => /^openclaw\.rocks\/(config|secret)-hash$/.test(String(path.at(-1))),
    'because the operator sets that annotation itself',
    { fix: 'To restart the pod, change an annotation of your own.' },
  ),
  ignored(
    'probes.diskReadiness',
    ({ spec }) => spec.probes?.readiness?.enabled === false,
    'while probes.readiness.enabled is false, since it is part of that probe',
  ),
  ignored(
    'security.rbac.{serviceAccountAnnotations,additionalRules}',
    ({ spec }) => !createsRole(spec),
    'while createServiceAccount is false',
  ),
  ignored('tailscale.authKeySecretKey', (_, { parent }) => !parent.authKeySecretRef, 'without authKeySecretRef'),
];

const DATA_CLAIM = 'storage.persistence.{size,storageClass,accessModes}';
const BROWSER_CLAIM = 'chromium.persistence.{size,storageClass}';
const OWN_CLAIM = 'beside existingClaim, which is used as it is';
const NO_VOLUME = 'while storage.persistence.enabled is false, since there is no volume to back up';

const isEphemeral = ({ spec }: ClusterInstance): boolean => spec.storage?.persistence?.enabled === false;

function isOutsideBackupTimeouts(duration: unknown): boolean {
  const seconds = durationSeconds(String(duration)) ?? 0;
  return seconds < 5 * 60 || seconds > 24 * 3600;
}

const STORAGE: Ignored = [
  ignored(DATA_CLAIM, ({ spec }, { parent }) => parent.existingClaim && !isScaled(spec), OWN_CLAIM),
  ignored(`{${BROWSER_CLAIM},ollama.storage.sizeLimit}`, beside('existingClaim'), OWN_CLAIM),
  ignored(
    'storage.persistence.existingClaim',
    ({ spec }) => isScaled(spec),
    'under availability.autoScaling, where each replica starts on an empty claim of its own',
  ),
  ignored(
    'storage.persistence.orphan',
    ({ spec }, { parent }) => isScaled(spec) || parent.existingClaim,
    'beside existingClaim or under availability.autoScaling, since those claims always outlive the instance',
  ),
  ignored('backup.{schedule,timeout}', isEphemeral, NO_VOLUME),
  ignored('backup.serviceAccountName', (settings) => isEphemeral(settings) && !settings.spec.restoreFrom, NO_VOLUME),
  ignored(
    'backup.{historyLimit,failedHistoryLimit,retentionDays}',
    ({ spec }) => !spec.backup?.schedule,
    'without backup.schedule',
  ),
  ignored(
    'backup.timeout',
    (_, { value }) => isOutsideBackupTimeouts(value),
    'outside 5m to 24h, where the operator takes the nearer of those two',
  ),
];

const INGRESS = 'networking.ingress';
const INGRESS_OFF = `unless ${INGRESS}.enabled is true`;
const PROTECTION_RULE = 'ignored-ingress-protection';

const lacksIngress = ({ spec }: ClusterInstance): boolean => spec.networking?.ingress?.enabled !== true;

const overwrittenAnnotation: Condition<ClusterInstance> = ({ spec }, { path, value }) => {
  const annotations = operatorAnnotations(spec);
  const key = String(path.at(-1));
  const set = Object.hasOwn(annotations, key) && annotations[key];
  if (!set || set.value === value) return undefined;
  return set.field
    ? { reason: `because the operator writes over it for security.${set.field}`, fix: 'Turn that off, or remove it.' }
    : { reason: `because the operator always sets it to ${set.value ?? ''}`, fix: 'Remove it.' };
};

const foreignProtection: Condition<ClusterInstance> = ({ spec }, { path }) => {
  const key = String(path.at(-1));
  if (!(LOGIN.test(key) || LIMIT.test(key)) || classReads(spec, key)) return undefined;
  const reason = 'unless className names the controller that reads it, so the Ingress may be served without it';
  const fix = "Set className, or use your controller's own annotations. If it does read this one, waive the rule.";
  return { rule: PROTECTION_RULE, reason, fix };
};

/** A protection that the operator sets up only for these controllers. It is a flag, or a map with an `enabled`. */
function onlyFor(...controllers: IngressController[]): Condition<ClusterInstance> {
  const [rule, reason] = [PROTECTION_RULE, `unless className contains ${series(controllers, 'or')}`];
  return ({ spec }, { path, value, parentSchema }) => {
    const controller = ingressControllerOf(spec);
    if (controller && controllers.includes(controller)) return undefined;
    // The user gets what they ask for here, since the protection is missing anyway.
    if (value === false) return { rule, reason, severity: 'info', fix: 'Remove it.' };
    const isOnByDefault = fieldOf(fieldOf(parentSchema, String(path.at(-1))), 'enabled')?.default;
    if (value !== true && !(valueAt(value, ['enabled']) ?? isOnByDefault)) return undefined;
    const fix = "Set className, or use your controller's own annotations.";
    return { rule, reason: `${reason}, so the Ingress is served without it`, fix, evenAsDefault: true };
  };
}

const NETWORKING: Ignored = [
  ignored(`${INGRESS}.{hosts,tls}`, (settings) => lacksIngress(settings) && hasOwnOrigins(settings), INGRESS_OFF),
  ignored(`${INGRESS}.{hosts.paths,tls.secretName}`, lacksIngress, INGRESS_OFF),
  [`${INGRESS}.annotations.*`, overwrittenAnnotation],
  [`${INGRESS}.annotations.*`, foreignProtection],
  [`${INGRESS}.security.{forceHTTPS,basicAuth}`, onlyFor('nginx', 'traefik')],
  ignored(
    `${INGRESS}.security.basicAuth`,
    (_, { value }) => valueAt(value, ['enabled']) === undefined,
    'without enabled: true, so the Ingress is served with no login',
    { rule: PROTECTION_RULE, fix: 'Set that, or remove it.' },
  ),
  [`${INGRESS}.security.{enableHSTS,rateLimiting}`, onlyFor('nginx')],
  ignored(
    `${INGRESS}.security.basicAuth.username`,
    beside('existingSecret'),
    'beside existingSecret, which holds the users',
  ),
  ignored(
    `${INGRESS}.security.basicAuth.realm`,
    ({ spec }) => ingressControllerOf(spec) === 'traefik',
    'unless className contains nginx, since the Middleware that the operator makes for Traefik has no realm',
    { rule: PROTECTION_RULE, severity: 'warning', fix: 'Remove it.' },
  ),
  ignored(
    'networking.httpRoute.enabled',
    ({ spec }) => !spec.networking?.httpRoute?.parentRefs?.length,
    'without parentRefs, since no Gateway takes up the route',
    { fix: 'Name a Gateway there, or turn the route off.' },
  ),
  ignored(
    'observability.metrics.serviceMonitor.enabled',
    ({ spec }) => !servicePorts(spec).some(({ name }) => name === 'metrics'),
    "while another port of the Service has the metrics port's number, since it scrapes the one named metrics",
    { fix: 'Give that port the name metrics, or another number.' },
  ),
];

const FIRST_RELEASE: FieldFacts<ClusterInstance> = {
  readers: {
    ConfigMap: [
      'config.{raw,configMapRef}',
      `${ANY_WORKSPACE}.{configMapRef,initialFiles}`,
      'workspace.bootstrap',
      'gateway.controlUiOrigins',
      'tailscale.{mode,authSSO}',
      'observability.metrics.grafanaDashboard',
    ],
    CronJob: ['backup'],
    HorizontalPodAutoscaler: ['availability.autoScaling'],
    HTTPRoute: ['networking.httpRoute'],
    Ingress: [INGRESS],
    Job: ['restoreFrom'],
    NetworkPolicy: ['security.networkPolicy'],
    PersistentVolumeClaim: [DATA_CLAIM, BROWSER_CLAIM],
    PodDisruptionBudget: ['availability.podDisruptionBudget'],
    PrometheusRule: ['observability.metrics.prometheusRule'],
    Role: ['selfConfigure.enabled', 'security.rbac.additionalRules'],
    Secret: [`${INGRESS}.security.basicAuth.username`],
    Service: ['networking.service'],
    ServiceAccount: ['security.rbac.{createServiceAccount,serviceAccountAnnotations}'],
    ServiceMonitor: ['observability.metrics.serviceMonitor'],
    controller: ['autoUpdate', 'selfConfigure.allowedActions', 'storage.persistence.orphan', 'backup.timeout'],
    nothing: ['observability.logging'],
  },
  unswitched: [
    // `gateway.enabled` switches only the proxy in front of the gateway.
    'gateway.{existingSecret,controlUiOrigins}',
    // With no Ingress, its host names still become the origins that the control UI allows.
    `${INGRESS}.{hosts,tls}`,
    // Most of their figures come from the operator and from Kubernetes, so they count with metrics off too.
    'observability.metrics.{prometheusRule,grafanaDashboard}',
  ],
  ignored: [...IMAGES, ...AGENT, ...POD, ...STORAGE, ...NETWORKING],
};

export const INSTANCE_FACTS = [FIRST_RELEASE, ...RELEASES.flatMap(({ fields }) => fields ?? [])];

export const INSTANCE_FIELDS = fieldTable(specWithEveryField(INSTANCE_KIND), ...INSTANCE_FACTS);

/** The operator's first update of an instance writes `image: {}`, which the API server fills from the CRD. */
const filledFirst: Condition<unknown> = (_, { path, parentSchema }) => {
  const key = String(path.at(-1));
  return {
    reason: `because the API server gives every instance ${String(fieldOf(parentSchema, key)?.default)} first`,
    fix: `Set instanceDefaults.spec.image.${key} instead.`,
  };
};

/** The operator copies these into each instance that leaves them unset. */
export const CLUSTER_DEFAULTS_FIELDS = fieldTable(specWithEveryField(CLUSTER_DEFAULTS_KIND), {
  ignored: [['image.{repository,tag,pullPolicy}', filledFirst]],
});

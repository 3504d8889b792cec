import type {
  ArgoCdConfig,
  ClusterConfig,
  Config,
  EnvironmentConfig,
  Expectation,
  Guardrail,
  InstanceConfig,
  OperatorConfig,
  TeamConfig,
  Waiver,
} from '../../imports/config';
import type { ClusterDefaultsSpec } from '../../imports/openclaw';
import type { Report } from '../data/findings/finding';
import { within, type Located, type Origin, type Path } from '../data/findings/place';
import { compareText, isData } from '../data/values';
import { deferred } from '../kube/schema/build';
import { allOptional, type Schema } from '../kube/schema/schema';
import { validate } from '../kube/schema/validate';
import { CLUSTER_DEFAULTS_KIND } from '../operator/kinds';
import type { Release } from '../operator/release';
import { forRelease } from './instance';
import type { DroppedItems, ResolvedEnvironment } from './model';
import * as schemas from './schema/environment';
import { expectation } from './schema/expectation';
import { instance, instanceDefaults } from './schema/instance';
import { guardrail } from './schema/teams';

/** A top-level key that starts with `x-` holds YAML anchors, as in Compose files. */
function withoutAnchorHolders(config: unknown): unknown {
  return isData(config) ? Object.fromEntries(Object.entries(config).filter(([key]) => !key.startsWith('x-'))) : config;
}

/** The environments of a config, by name and in order. Their content is left to the constructs. */
export function writtenEnvironments(
  { value, origin }: Located<unknown>,
  report: Report,
): [string, Located<EnvironmentConfig>][] {
  const config = validate(withoutAnchorHolders(value), schemas.config, { origin, report, noun: 'The config' });
  return Object.entries((config as Config | undefined)?.environments ?? {})
    .sort(([a], [b]) => compareText(a, b))
    .map(([name, written]) => [name, { value: written, origin: within(origin, 'environments', name) }]);
}

const itemsOf = (items: readonly unknown[] | undefined, origin: Origin): Located<unknown>[] =>
  Array.from(items ?? [], (value, index) => ({ value, origin: within(origin, index) }));

/** The item, unless nothing sound is left of it. */
function soundItem<T>({ value, origin }: Located<unknown>, schema: Schema, label: Path, report: Report): Located<T>[] {
  const sound = validate(value, schema, { origin, report, label }) as T | undefined;
  return sound === undefined ? [] : [{ value: sound, origin }];
}

export const resolveExpectation = (written: Located<unknown>, label: Path, report: Report): Located<Expectation>[] =>
  soundItem(written, expectation, label, report);

/** The instances and objects of an environment or of a team's file. The constructs that they become validate them. */
export interface Members {
  readonly instances: readonly Located<InstanceConfig>[];
  readonly objects: readonly Located<unknown>[];
  readonly include: Located<readonly string[]>;
}

function membersOf(config: EnvironmentConfig, origin: Origin, report: Report): Members {
  const anyMap = deferred(instance);
  const isMap = (item: Located<unknown>): item is Located<InstanceConfig> =>
    validate(item.value, anyMap, { origin: item.origin, report, noun: 'An instance' }) !== undefined;
  return {
    instances: itemsOf(config.instances, within(origin, 'instances')).filter(isMap),
    objects: itemsOf(config.objects, within(origin, 'objects')),
    include: { value: config.include ?? [], origin: within(origin, 'include') },
  };
}

/** Each is checked on its own, so that a fault in one hides nothing in the others. */
function soundItems<T>(
  config: EnvironmentConfig,
  key: 'expect' | 'waive' | 'guardrails',
  schema: Schema,
  origin: Origin,
  report: Report,
): Located<T>[] {
  return itemsOf(config[key], within(origin, key)).flatMap((item, index) =>
    soundItem<T>(item, schema, [key, index], report),
  );
}

type ExpectationsAndWaivers = Pick<ResolvedEnvironment, 'expectations' | 'waivers'>;

function entriesOf(config: EnvironmentConfig, origin: Origin, report: Report): ExpectationsAndWaivers {
  return {
    expectations: soundItems<Expectation>(config, 'expect', expectation, origin, report),
    waivers: soundItems<Waiver>(config, 'waive', schemas.waiver, origin, report),
  };
}

/** The keys of an environment that become constructs. */
export interface Parts {
  readonly operator: Located<OperatorConfig>;
  readonly argocd: Located<ArgoCdConfig> | undefined;
  readonly clusterDefaults: Located<ClusterDefaultsSpec> | undefined;
  readonly teams: readonly (readonly [name: string, config: Located<TeamConfig>])[];
  readonly members: Members;
}

export function resolveParts({ value, origin }: Located<unknown>, report: Report): Parts {
  const config = (validate(value, schemas.environment, { origin, report }) ?? {}) as EnvironmentConfig;
  const { operator = {}, argocd, clusterDefaults, teams = {} } = config;
  return {
    operator: { value: operator, origin: within(origin, 'operator') },
    argocd: argocd && { value: argocd, origin: within(origin, 'argocd') },
    clusterDefaults: clusterDefaults && { value: clusterDefaults, origin: within(origin, 'clusterDefaults') },
    teams: Object.entries(teams).map(([name, team]) => [name, { value: team, origin: within(origin, 'teams', name) }]),
    members: membersOf(config, origin, report),
  };
}

/** The keys of an environment that no other construct takes. */
export interface Settings
  extends
    ExpectationsAndWaivers,
    Pick<ResolvedEnvironment, 'createNamespaces' | 'namespaces' | 'closedNamespaces' | 'guardrails'> {
  readonly cluster: ClusterConfig;
}

export function resolveSettings({ value, origin }: Located<unknown>, report: Report): Settings {
  const config = (validate(value, schemas.environment, { origin, report, noun: 'An environment' }) ??
    {}) as EnvironmentConfig;
  const namespaces = Object.entries(config.namespaces ?? {});
  return {
    ...entriesOf(config, origin, report),
    cluster: config.cluster ?? {},
    createNamespaces: config.createNamespaces,
    // Apart, since `defaultDeny` holds whether or not the Namespace is rendered here.
    namespaces:
      config.namespaces && Object.fromEntries(namespaces.map(([name, { defaultDeny, ...own }]) => [name, own])),
    closedNamespaces: namespaces.filter(([, { defaultDeny }]) => defaultDeny).map(([name]) => name),
    guardrails: soundItems<Guardrail>(config, 'guardrails', guardrail, origin, report),
  };
}

export function resolveTeamFile(
  { value, origin }: Located<unknown>,
  report: Report,
): ExpectationsAndWaivers & { readonly defaults: Located<unknown>; readonly members: Members } {
  const config = (validate(withoutAnchorHolders(value), schemas.teamFile, { origin, report, noun: "A team's file" }) ??
    {}) as EnvironmentConfig;
  return {
    ...entriesOf(config, origin, report),
    defaults: { value: config.instanceDefaults, origin: within(origin, 'instanceDefaults') },
    members: membersOf(config, origin, report),
  };
}

/** Checked on their own, so that a fault is reported once, and also where every instance overrides it. */
export function resolveDefaults(
  { value: written, origin }: Located<unknown>,
  release: Release,
  report: Report,
  dropped: DroppedItems[],
): Located<unknown> | undefined {
  const schema = allOptional(forRelease(instanceDefaults, release));
  const onDropped = (sound: unknown): unknown => dropped.push({ value: sound, origin });
  const value = validate(written ?? {}, schema, { origin, report, label: ['instanceDefaults'], onDropped });
  return isData(value) && Object.keys(value).length > 0 ? { value, origin } : undefined;
}

export function resolveClusterDefaults(
  { value, origin }: Located<unknown>,
  release: Release,
  report: Report,
  dropped: DroppedItems[],
): ClusterDefaultsSpec {
  const onDropped = (sound: unknown): unknown => dropped.push({ value: sound, origin });
  return (
    validate(value, release.specs[CLUSTER_DEFAULTS_KIND], { origin, report, label: ['clusterDefaults'], onDropped }) ??
    {}
  );
}

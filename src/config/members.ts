import type { EnvironmentConfig, Expectation, Waiver } from '../../imports/config';
import type { Report } from '../data/findings/finding';
import { originIn, within, type Located, type Path } from '../data/findings/place';
import { isData } from '../data/values';
import { deferred } from '../kube/schema/build';
import type { Schema } from '../kube/schema/schema';
import { validate } from '../kube/schema/validate';
import type { LocatedObject } from '../kube/validate';
import { isInstanceObject } from '../operator/kinds';
import { asInstanceConfig } from './includes';
import { resolveInstance, type Layer, type Resolution } from './instance';
import { cleanExports } from './load/exports';
import { mayRead } from './load/files';
import { matchingFiles, objectsInFile, objectsInPlace } from './load/patterns';
import type { ResolvedEnvironment, ResolvedInstance } from './model';
import { waiver } from './schema/environment';
import { instance as instanceSchema } from './schema/instance';
import { expectation } from './schema/peers';

// An environment and a team's file list instances, objects, expectations and waivers in the same way.

/** A top-level key that starts with `x-` holds YAML anchors, as in Compose files. */
export function withoutAnchorHolders(config: unknown): unknown {
  return isData(config) ? Object.fromEntries(Object.entries(config).filter(([key]) => !key.startsWith('x-'))) : config;
}

/** The valid part of a value, or nothing if no usable part is left. */
export function soundValue<T>(
  { value, origin }: Located<unknown>,
  schema: Schema,
  label: Path,
  report: Report,
): Located<T>[] {
  const sound = validate(value, schema, { origin, report, label }) as T | undefined;
  return sound === undefined ? [] : [{ value: sound, origin }];
}

type ListKey = 'instances' | 'objects' | 'expect' | 'waive' | 'guardrails';

const itemsOf = ({ value, origin }: Located<EnvironmentConfig>, key: ListKey): Located<unknown>[] =>
  Array.from<unknown, Located<unknown>>(value[key] ?? [], (item, index) => ({
    value: item,
    origin: within(origin, key, index),
  }));

/** Each item is validated on its own, so that a mistake in one hides nothing in the others. */
export function soundItems<T>(
  config: Located<EnvironmentConfig>,
  key: ListKey,
  schema: Schema,
  report: Report,
): Located<T>[] {
  return itemsOf(config, key).flatMap((item, index) => soundValue<T>(item, schema, [key, index], report));
}

interface WrittenMembers {
  readonly instances: readonly Located<unknown>[];
  readonly objects: readonly Located<unknown>[];
  readonly include?: Located<readonly string[]>;
}

export type Lists = WrittenMembers & Pick<ResolvedEnvironment, 'expectations' | 'waivers'>;

export function listedIn(config: Located<EnvironmentConfig>, report: Report): Lists {
  const anyMap = deferred(instanceSchema);
  const isMap = ({ value, origin }: Located<unknown>): boolean =>
    validate(value, anyMap, { origin, report, noun: 'An instance' }) !== undefined;
  return {
    instances: itemsOf(config, 'instances').filter(isMap),
    objects: itemsOf(config, 'objects'),
    include: { value: config.value.include ?? [], origin: within(config.origin, 'include') },
    expectations: soundItems<Expectation>(config, 'expect', expectation, report),
    waivers: soundItems<Waiver>(config, 'waive', waiver, report),
  };
}

export interface Members {
  readonly instances: readonly ResolvedInstance[];
  /** All other objects. Only their kind and metadata have been validated. */
  readonly objects: readonly LocatedObject[];
  /** The files that `include` matched, as absolute paths. */
  readonly paths: readonly string[];
}

/** Reads the included files. An OpenClawInstance among the objects is treated like an entry of `instances`. */
export function resolveMembers(
  written: WrittenMembers,
  layer: Layer,
  resolution: Resolution,
  files = layer.files,
): Members {
  const { report, platform } = resolution;
  const { value: patterns, origin } = written.include ?? { value: [], origin: originIn(undefined) };
  const paths = matchingFiles(patterns, files, origin, report).filter((path) => mayRead(path, files, origin(), report));
  const inPlace = written.objects.flatMap((each) => objectsInPlace(each, report));
  const objects = cleanExports([...inPlace, ...paths.flatMap((path) => objectsInFile(path, origin, report))], report);
  const included = objects
    .filter(({ object }) => isInstanceObject(object))
    .map((each) => asInstanceConfig(each, platform.operator.release, report));
  return {
    instances: [...written.instances, ...included].flatMap((each) => resolveInstance(each, layer, resolution) ?? []),
    objects: objects.filter(({ object }) => !isInstanceObject(object)),
    paths,
  };
}

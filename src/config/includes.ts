import type { InstanceConfig } from '../../imports/config';
import { about, inputFinding, type InputRuleId, type Report } from '../data/findings/finding';
import { within, type Located, type Origin } from '../data/findings/place';
import { pathsWhere, textAt, valueAt } from '../data/values';
import {
  builtInScope,
  groupOf,
  isCrd,
  isNetworkPolicy,
  qualifiedName,
  soundsClusterScoped,
  type KubeObject,
  type Scope,
} from '../kube/object';
import { deferred } from '../kube/schema/build';
import { validate } from '../kube/schema/validate';
import { checkPolicy, objectWithSpec, type LocatedObject } from '../kube/validate';
import { isForeignPolicy } from '../network/kinds/foreign';
import { DEFINITIONS } from '../operator/crds';
import { INSTANCE_KIND, isOpenClawKind } from '../operator/kinds';
import type { Release } from '../operator/release';
import { apiVersionFinding } from './load/manifest-reader';

function scopeOf(object: KubeObject, crds: readonly KubeObject[]): Scope | undefined {
  if (isOpenClawKind(object.kind)) return DEFINITIONS[object.kind].scope;
  const crd = crds.find(
    (c) => textAt(c, ['spec', 'group']) === groupOf(object) && textAt(c, ['spec', 'names', 'kind']) === object.kind,
  );
  return builtInScope(object) ?? (textAt(crd, ['spec', 'scope']) as Scope | undefined);
}

function checkScope({ object, origin }: LocatedObject, scope: Scope | undefined, report: Report): void {
  const { kind, metadata } = object;
  const say = (rule: InputRuleId, message: string): void =>
    report(inputFinding(rule, message, origin('metadata', 'namespace')));
  const lacks = `This ${kind} has no metadata.namespace`;
  if (metadata.namespace !== undefined) {
    if (scope === 'Cluster')
      say('invalid-value', `A ${kind} is in no namespace, so metadata.namespace would be ignored. Remove it.`);
  } else if (scope === 'Namespaced') {
    say('missing-field', `${lacks}, and a guess could put it in the wrong place. Add it.`);
  } else if (!scope && !soundsClusterScoped(kind)) {
    say('unknown-scope', `${lacks}, so it is taken to be cluster-scoped. If it is not, add one.`);
  }
}

/** An included instance in the shape of an entry of `instances`, so that one path serves both. */
export function asInstanceConfig(
  { object, origin }: LocatedObject,
  release: Release,
  outer: Report,
): Located<InstanceConfig> {
  const report = about(qualifiedName(object.metadata), outer);
  const { name, namespace, labels, annotations, ...others } = object.metadata;
  validate(object, objectWithSpec(object.kind, deferred(release.specs[INSTANCE_KIND])), { origin, report });
  for (const key of Object.keys(others)) {
    const message = `metadata.${key} is not carried over to the rendered instance. Remove it.`;
    report(inputFinding('invalid-value', message, origin('metadata', key)));
  }
  const inObject: Origin = (...path) =>
    path[0] === 'spec' || path.length === 0 ? origin(...path) : origin('metadata', ...path);
  return {
    value: { name, namespace, labels, annotations, ...('spec' in object && { spec: object.spec }) } as InstanceConfig,
    origin: inObject,
  };
}

/** Kinds that hold files or templates, whose variables are for another program. */
const HOLDS_TEXT = ['ConfigMap', 'Secret', 'CustomResourceDefinition'];

/** One word with a variable in capitals, as Flux and envsubst have them. A script has spaces. */
const isSubstituted = (value: unknown): boolean =>
  typeof value === 'string' && /(?<!\$)\$\{[A-Z_][A-Z\d_]*[}:]/.test(value) && !/\s/.test(value);

/** An object with no schema may be read by something that substitutes variables, so this only warns. */
function checkVariables({ object, origin }: LocatedObject, report: Report): void {
  if (HOLDS_TEXT.includes(object.kind) || isForeignPolicy(object)) return;
  for (const label of pathsWhere(object, isSubstituted)) {
    if (label.some((step) => step === 'annotations' || step === 'command' || step === 'args')) continue;
    validate(valueAt(object, label), { variables: 'suspect' }, { origin: within(origin, ...label), label, report });
  }
}

/** A NetworkPolicy or one of the operator's kinds, less what is wrong with it. Any other object is returned as it is. */
export function validateContent(located: LocatedObject, release: Release, report: Report): KubeObject | undefined {
  const { object, origin } = located;
  if (isNetworkPolicy(object)) return checkPolicy(located, report);
  if (!isOpenClawKind(object.kind)) {
    checkVariables(located, report);
    return object;
  }
  return validate(object, objectWithSpec(object.kind, release.specs[object.kind]), { origin, report }) as
    KubeObject | undefined;
}

/** The user's own objects, less what is wrong with them. In a plain chart, an object may get its namespace from kubectl. */
export function validateIncluded<T extends LocatedObject>(
  objects: readonly T[],
  release: Release,
  needsNamespaces: boolean,
  outer: Report,
): T[] {
  const crds = objects.map(({ object }) => object).filter(isCrd);
  return objects.flatMap((located) => {
    const report = about(qualifiedName(located.object.metadata), outer);
    const wrongVersion = apiVersionFinding(located);
    if (wrongVersion) report(wrongVersion);
    else if (needsNamespaces) checkScope(located, scopeOf(located.object, crds), report);
    const object = wrongVersion ? undefined : validateContent(located, release, report);
    return object ? [{ ...located, object }] : [];
  });
}

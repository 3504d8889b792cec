import { cached } from '../data/memoize';
import { isData, listAt, textAt, valueAt } from '../data/values';
import type { KubeObject } from '../kube/object';
import { schemaAt, type Schema } from '../kube/schema/schema';
import { OPENCLAW_KINDS } from './crds';
import { API_GROUP, CRD_VERSION, INSTANCE_KIND, type OpenClawKind } from './kinds';
import type { ReleaseChanges } from './releases/changes';
import { builtInSchema, specWithEveryField, withLaterFields } from './schema/later-fields';
import { allowingNewerFields, withKnownFields } from './schema/other-releases';
import { changesUpTo, compareVersions, DEFAULT_VERSION, featuresOf, isBuiltIn, type Features } from './versions';

/** What one release of the operator accepts and acts on. */
export interface Release {
  readonly version: string;
  /** The built-in releases up to it, oldest first. */
  readonly changes: readonly ReleaseChanges[];
  /** The features of its policy that the CRD in use has the fields for. */
  readonly features: Features;
  /** What each kind's spec is checked against. */
  readonly specs: Readonly<Record<OpenClawKind, Schema>>;
}

/** The spec's schema in a CRD of one of the operator's kinds. */
export function specSchemaOf(crds: readonly KubeObject[], kind: OpenClawKind): Schema | undefined {
  const crd = crds.find(
    (c) => textAt(c, ['spec', 'names', 'kind']) === kind && textAt(c, ['spec', 'group']) === API_GROUP,
  );
  const version = listAt(crd, ['spec', 'versions']).find((entry) => textAt(entry, ['name']) === CRD_VERSION);
  const schema = valueAt(version, ['schema', 'openAPIV3Schema', 'properties', 'spec']);
  return isData(schema) ? schema : undefined;
}

function specOf(kind: OpenClawKind, version: string, crds: readonly KubeObject[], isInstalledHere: boolean): Schema {
  const supplied = specSchemaOf(crds, kind);
  const hint = (since: string): string =>
    `It came with operator ${since}. ${supplied ? 'Use the version and the CRD files of' : 'Set operator.version to'} that release or a later one.`;
  if (supplied) return withLaterFields(withKnownFields(supplied, specWithEveryField(kind)), kind, hint);
  const builtIn = builtInSchema(kind, 'spec', version);
  // Unless this render installs them, the cluster's CRDs for a later release may have more than the built-in ones.
  const isExact = (isInstalledHere && isBuiltIn(version)) || compareVersions(version, DEFAULT_VERSION) <= 0;
  return withLaterFields(isExact ? builtIn : allowingNewerFields(builtIn), kind, hint);
}

function buildRelease(version: string, crds: readonly KubeObject[], isInstalledHere: boolean): Release {
  const supplied = specSchemaOf(crds, INSTANCE_KIND);
  const whenUnknown = `is not a field of operator ${version}. The cluster would drop it.`;
  const specs = OPENCLAW_KINDS.map((kind) => [kind, { ...specOf(kind, version, crds, isInstalledHere), whenUnknown }]);
  return {
    version,
    changes: changesUpTo(version),
    features: featuresOf(version, (path) => !supplied || schemaAt(supplied, path) !== undefined),
    specs: Object.fromEntries(specs) as Release['specs'],
  };
}

const withoutCrds = new Map<string, Release>();

/** `crds` are the release's own, where the user supplied them. Without any, all environments share one result. */
export function describeRelease(version: string, crds: readonly KubeObject[] = [], isInstalledHere = false): Release {
  const build = (): Release => buildRelease(version, crds, isInstalledHere);
  return crds.length > 0 ? build() : cached(withoutCrds, `${version} ${isInstalledHere}`, build);
}

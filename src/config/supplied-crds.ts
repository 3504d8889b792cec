import type { Report } from '../data/findings/finding';
import { inputFinding } from '../data/findings/input-rules';
import { within, type Origin, type Place } from '../data/findings/place';
import { series } from '../data/findings/wording';
import { isCrd, type KubeObject } from '../kube/object';
import { choice, list, map, object, text, textList } from '../kube/schema/build';
import type { Schema } from '../kube/schema/schema';
import { validate } from '../kube/schema/validate';
import type { LocatedObject } from '../kube/validate';
import { API_VERSION, INSTANCE_KIND, OPENCLAW_KINDS } from '../operator/kinds';
import { specSchemaOf } from '../operator/release';
import { BUILT_IN_VERSIONS, isBuiltIn, nearestBuiltIn } from '../operator/versions';
import { withoutServerFields } from './load/exports';
import type { FileScope } from './load/files';
import { readMatchingObjects } from './load/patterns';

/** The keywords that validation relies on. It refers to itself, as a schema of schemas must. */
const keywords: Record<string, Schema> = {};
const OPEN_API = object('A schema.', keywords, { 'x-kubernetes-preserve-unknown-fields': true, variables: 'literal' });
Object.assign(keywords, {
  type: choice('', ['object', 'array', 'string', 'integer', 'number', 'boolean']),
  properties: map('', OPEN_API),
  additionalProperties: { anyOf: [OPEN_API, { type: 'boolean' }] },
  items: OPEN_API,
  anyOf: list('', OPEN_API),
  required: textList(''),
  enum: list('', {}),
  pattern: text(''),
  'x-kubernetes-list-map-keys': textList(''),
});

function isUsable({ object: crd, origin }: LocatedObject, report: Report): boolean {
  if (!isCrd(crd)) {
    report(
      inputFinding(
        'operator-crds',
        `This ${crd.kind} is not a CRD. Move it from operator.crds to include.`,
        origin('kind'),
      ),
    );
    return false;
  }
  const reasons: string[] = [];
  for (const kind of OPENCLAW_KINDS) {
    const schema = specSchemaOf([crd], kind);
    if (schema) validate(schema, OPEN_API, { origin, report: ({ message }) => reasons.push(message) });
    if (
      JSON.stringify(schema ?? {}, (key, value: unknown) => (key === 'default' ? undefined : value)).includes('":null')
    ) {
      reasons.push('A key has nothing after it.');
    }
  }
  for (const reason of reasons) {
    report(
      inputFinding(
        'operator-crds',
        `The schema of this CRD is broken: ${reason} Download the file again.`,
        origin('spec'),
      ),
    );
  }
  return reasons.length === 0;
}

interface Request {
  readonly version: string;
  readonly install: boolean;
  readonly patterns: readonly string[];
}

/** The CRDs in `operator.crds`, with a finding if the release needs them and they are not there. */
export function suppliedCrds(
  { version, install, patterns }: Request,
  origin: Origin,
  filesAt: (place: Place) => FileScope,
  report: Report,
): KubeObject[] {
  if (patterns.length === 0) {
    if (install && !isBuiltIn(version)) {
      const message = `Only the CRDs of ${series(BUILT_IN_VERSIONS, 'and')} are built in. Name the CRD files of ${version} in operator.crds, or set operator.install to false.`;
      report(inputFinding('operator-crds', message, origin('version')));
    }
    return [];
  }
  const objects = readMatchingObjects(patterns, filesAt(origin('crds')), within(origin, 'crds'), report);
  const crds = objects
    .filter((located) => isUsable(located, report))
    .map(({ object: crd }) => withoutServerFields(crd).object);
  const missing = OPENCLAW_KINDS.filter((kind) => !specSchemaOf(crds, kind));
  if (missing.includes(INSTANCE_KIND)) {
    report(
      inputFinding(
        'operator-crds',
        `operator.crds has no CRD for ${INSTANCE_KIND} in ${API_VERSION}. Add its file.`,
        origin('crds'),
      ),
    );
  } else if (missing.length > 0 && install) {
    const message = `operator.crds has no CRD for ${series(missing, 'or')}, so that of ${nearestBuiltIn(version)} is used. Add the release's own.`;
    report({ ...inputFinding('operator-crds', message, origin('crds')), severity: 'warning' });
  }
  return crds;
}

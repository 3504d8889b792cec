import { sopsEncrypted } from '../../checks/rules/included/sops-encrypted';
import { SECRET_RULES } from '../../checks/rules/secrets';
import type { DraftFinding } from '../../data/findings/finding';
import { INPUT_RULES } from '../../data/findings/input-rules';
import { isWithin, originIn, type Located, type Origin, type Place } from '../../data/findings/place';
import { groupBy } from '../../data/groups';
import type { Data } from '../../data/values';
import type { KubeObject } from '../../kube/object';
import type { LocatedObject } from '../../kube/validate';
import { renderEnvironment } from '../environment';

export interface Survey {
  /** What stands in the way in the values or the flags, which have no file that a config could point to instead. */
  readonly inSettings: readonly DraftFinding[];
  /** Manifest files that nothing may be copied out of. */
  readonly untouchable: ReadonlySet<string>;
  /** Secrets that hold a value, plain or encrypted. Each is left out whole, so it does not make its file untouchable. */
  readonly secrets: readonly KubeObject[];
  /** Whether the operator's settings render this object. Helm's own output leaves the release's namespace out. */
  readonly isRendered: (object: KubeObject) => boolean;
}

export const fileAt = (place: Place | undefined): string => place?.source?.file ?? '';

/** Input that could not be taken as it is written. Missing CRDs are not that: they are added to the config later. */
export function isMisunderstanding({ rule, severity }: DraftFinding): boolean {
  return severity === 'error' && Object.hasOwn(INPUT_RULES, rule) && rule !== 'operator-crds';
}

/** What is not understood is not searched for secrets, so it counts as one. */
const mayBeSecret = (finding: DraftFinding): boolean =>
  isMisunderstanding(finding) || SECRET_RULES.some(({ id }) => id === finding.rule);

/** Renders the inputs with their own places, so that the checks of `synth` say what is safe to copy out of them. */
export function survey(
  operator: Data,
  values: Located<unknown> | undefined,
  applied: readonly LocatedObject[],
): Survey {
  const origin: Origin = (...path) => {
    const [key, step, ...rest] = path;
    const input =
      key === 'objects' ? applied[Number(step)] : key === 'operator' && step === 'values' ? values : undefined;
    return input ? input.origin(...rest) : originIn(undefined)(...path);
  };
  const value = { operator, objects: applied.map(({ object }) => object) };
  const environment = renderEnvironment('survey', { value, origin }, { directory: process.cwd(), excluded: [] });
  const findings = environment.check({ previousSpecs: new Map() });
  const obstacles = findings.filter(mayBeSecret);
  const withValue = [...obstacles, ...findings.filter(({ rule }) => rule === sopsEncrypted.id)];

  const isIn = ({ place }: DraftFinding, { origin: at }: LocatedObject): boolean =>
    place?.source === at().source && isWithin(place?.path ?? [], at().path);
  const secrets = environment.objects.filter(
    (located) => located.object.kind === 'Secret' && withValue.some((finding) => isIn(finding, located)),
  );
  const rendered = environment.objects.filter(({ role }) => role === 'operator').map(({ object }) => object);
  const isRendered = ({ kind, metadata: { name, namespace } }: KubeObject): boolean =>
    rendered.some(
      ({ kind: ours, metadata }) =>
        ours === kind && metadata.name === name && [undefined, metadata.namespace].includes(namespace),
    );
  const leftOut = [
    ...secrets,
    ...environment.objects.filter(({ role, object }) => role === 'included' && isRendered(object)),
  ];
  const others = obstacles.filter((finding) => !leftOut.some((located) => isIn(finding, located)));
  const bySource = groupBy(applied, (located) => located.origin().source);
  const isInManifest = (finding: DraftFinding): boolean =>
    bySource.get(finding.place?.source)?.some((located) => isIn(finding, located)) ?? false;
  return {
    inSettings: others.filter((finding) => !isInManifest(finding)),
    untouchable: new Set(others.map(({ place }) => fileAt(place))),
    secrets: secrets.map(({ object }) => object),
    isRendered,
  };
}

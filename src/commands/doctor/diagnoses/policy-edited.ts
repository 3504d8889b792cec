import { isDeepStrictEqual } from 'node:util';
import { series } from '../../../data/findings/wording';
import { DIRECTIONS } from '../../../network/model';
import { isolates, selectorOf, subjectsOf, type Policy } from '../../../network/policy';
import { addedAccess } from '../added-access';
import { someOf, type Diagnosis } from '../diagnosis';

function selectorChange(written: readonly Policy[], live: readonly Policy[]): string[] {
  const selectsMore = (some: readonly Policy[], others: readonly Policy[]): boolean =>
    others
      .flatMap(subjectsOf)
      .reduce((left, pods) => left.flatMap((each) => each.subtract(pods)), some.flatMap(subjectsOf)).length > 0;
  if (!selectsMore(written, live) && !selectsMore(live, written)) return [];
  return [`selects other pods (${live.map((policy) => String(selectorOf(policy)) || 'all').join('; ')})`];
}

function addedLookups(before: readonly Policy[], after: readonly Policy[]): string[] {
  const [had = [], has = []] = [before, after].map((policies) =>
    policies.flatMap(({ egress = [] }) => egress.flatMap(({ lookups = [] }) => lookups)),
  );
  // A rule that has lost its list lets every name through.
  const added = had.length > 0 && has.length === 0 ? ['any name'] : has.filter((name) => !had.includes(name));
  return added.map((name) => `lookups of ${name}`);
}

function accessChanges(written: readonly Policy[], live: readonly Policy[]): string[] {
  const [was, is] = [written, live].map((policies) =>
    DIRECTIONS.filter((direction) => policies.some((each) => isolates(each, direction))),
  );
  const types = DIRECTIONS.filter((direction) => was?.includes(direction) !== is?.includes(direction));
  if (types.length > 0) return types.map((type) => `${is?.includes(type) ? 'also' : 'no longer'} restricts ${type}`);
  const changes = {
    'also allows': [...addedAccess(written, live), ...addedLookups(written, live)],
    'no longer allows': addedAccess(live, written),
  };
  return Object.entries(changes).flatMap(([verb, access]) => (access.length > 0 ? `${verb} ${someOf(access)}` : []));
}

export const policyEdited: Diagnosis = {
  id: 'policy-edited',
  severity: 'error',
  description:
    "A policy allows more or less than the committed one, lets other names be looked up, or selects other pods. A kind that is not evaluated, such as Calico's, is not compared.",
  examine: (examination) =>
    examination.policies.flatMap(({ id, object, live, origin }) => {
      if (!live || isDeepStrictEqual([object.spec, object.specs], [live.spec, live.specs])) return [];
      const [before, after] = [examination.policiesIn(object), examination.policiesIn(live)];
      const changes =
        after.length > 0
          ? [...selectorChange(before, after), ...accessChanges(before, after)]
          : ['has been changed, and cannot be evaluated'];
      if (changes.length === 0) return [];
      return {
        subject: id,
        place: origin(),
        message: `In the cluster this ${object.kind} ${series(changes, 'and')}. Sync its Application, or commit the change.`,
      };
    }),
};

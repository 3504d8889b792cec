import type { Waiver } from '../../imports/config';
import type { ResolvedEnvironment } from '../config/model';
import { isTeams, teamAt } from '../config/teams';
import type { DraftFinding } from '../data/findings/finding';
import { INPUT_RULES, inputFinding } from '../data/findings/input-rules';
import { formatPath, within, type Located } from '../data/findings/place';
import { didYouMean } from '../data/findings/suggest';
import { groupBy } from '../data/groups';
import type { Rule } from './rule';

/** The environment's waivers and those that instances carry. */
export function allWaivers({ waivers, instances }: ResolvedEnvironment): Located<Waiver>[] {
  const carried = instances.flatMap(({ id, waive = [], origin }) =>
    waive.map((waiver, index) => ({ value: { ...waiver, instance: id }, origin: within(origin, 'waive', index) })),
  );
  return [...waivers, ...carried];
}

/** One waiver in `instanceDefaults` reaches many instances, and is used if any of them uses it. */
function writtenAt({ origin }: Located<Waiver>, instance: string | undefined): string {
  const { source, path } = origin();
  return `${source?.file ?? (path[0] === 'waive' ? (instance ?? '') : '')}:${formatPath(path)}`;
}

/** A path as a message shows it, or a parent of that. Brackets and quotes may be written as dots. */
function isAtPath(written: string, { place }: DraftFinding): boolean {
  const steps = written
    .trim()
    .replace(/\["?(.*?)"?]/g, '.$1')
    .replace(/^\./, '');
  return `.${place?.path.join('.') ?? ''}.`.includes(`.${steps}.`);
}

function covers(
  { value: { instance, object, path }, origin }: Located<Waiver>,
  draft: DraftFinding,
  environment: ResolvedEnvironment,
): boolean {
  const team = environment.teams?.length ? teamAt(environment, origin()) : undefined;
  return (
    (instance === undefined || instance === draft.subject || instance === draft.instance) &&
    (object === undefined || object === draft.subject) &&
    (path === undefined || isAtPath(path, draft)) &&
    (!team || isTeams(team, draft.subject))
  );
}

/** The findings that no waiver accepts, and one more for each waiver that accepts nothing. */
export function applyWaivers(
  drafts: readonly DraftFinding[],
  environment: ResolvedEnvironment,
  rules: readonly Rule[],
): DraftFinding[] {
  const waivers = allWaivers(environment);
  if (waivers.length === 0) return [...drafts];
  const byRule = groupBy(waivers, ({ value }) => `${value.rule} ${value.instance ?? ''}`);
  const isFirm = (id: string): boolean =>
    Object.hasOwn(INPUT_RULES, id) || rules.some((rule) => rule.id === id && rule.waivable === false);
  const [used, refused] = [new Set<string>(), new Set<string>()];

  const remaining = drafts.filter((draft) => {
    const candidates = [...new Set(['', draft.subject, draft.instance])].flatMap(
      (id) => byRule.get(`${draft.rule} ${id ?? ''}`) ?? [],
    );
    const matching = candidates.filter((waiver) => covers(waiver, draft, environment));
    const stands = draft.severity === 'error' && (draft.isFirm ?? isFirm(draft.rule));
    for (const waiver of matching) (stands ? refused : used).add(writtenAt(waiver, waiver.value.instance));
    return stands || matching.length === 0;
  });

  const known = [...rules.map(({ id }) => id), ...Object.keys(INPUT_RULES)];
  const hasInputError = new Set(
    drafts.flatMap(({ rule, severity, subject }) =>
      severity === 'error' && Object.hasOwn(INPUT_RULES, rule) ? (subject ?? []) : [],
    ),
  );
  const unused = waivers.flatMap((waiver) => {
    const { rule, instance } = waiver.value;
    const key = writtenAt(waiver, instance);
    if (used.has(key)) return [];
    used.add(key);
    if (!known.includes(rule))
      return [
        inputFinding(
          'unused-waiver',
          `There is no rule ${rule} to waive.${didYouMean(rule, known)}`,
          waiver.origin('rule'),
        ),
      ];
    // What it waives may be in a field that validation left out.
    if (!refused.has(key) && instance !== undefined && hasInputError.has(instance)) return [];
    const why = refused.has(key)
      ? 'has no effect, since this error cannot be waived'
      : `matches no finding${instance === undefined ? '' : ` about ${instance}`}`;
    return [inputFinding('unused-waiver', `The waiver of ${rule} ${why}. Remove it.`, waiver.origin())];
  });
  return [...remaining, ...unused];
}

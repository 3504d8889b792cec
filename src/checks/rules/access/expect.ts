import { series, shortSeries } from '../../../data/findings/wording';
import { DIRECTIONS, isPod, isWorkload, type Endpoint } from '../../../network/model';
import {
  answerTo,
  connectionText,
  openOnSide,
  unevaluatedIn,
  verdictOn,
  VERDICTS,
  withMoreLabels,
  type DraftAnswer,
} from '../../../query/answer';
import { resolveStrictly, type ResolvedQuestion } from '../../../query/question';
import { reasonText } from '../../../query/reasons';
import { wholeEnvironment, type CheckContext, type Rule } from '../../rule';

/** An answer about a set of pods can have a side for each instance of a fleet, so a message names only a few. */
const MAX_SIDES = 4;
const MAX_OPEN_PARTS = 3;

function whyBroken({ sides, notes, remedies }: DraftAnswer): string {
  const blocks = sides
    .filter(({ extent }) => extent !== 'all')
    .slice(-MAX_SIDES)
    .map(({ direction, subject, extent, isolatedBy, deniedBy }) => {
      if (deniedBy) return `The ${direction} of ${subject} is denied by ${deniedBy.map(reasonText).join('; ')}.`;
      const what = extent === 'none' ? 'it' : 'all of it';
      return `The ${direction} of ${subject} blocks it: no rule of ${series(isolatedBy, 'or')} allows ${what}.`;
    });
  const help = remedies.length > 0 ? ' which the reach command can write for you,' : '';
  const fix = sides.some(({ deniedBy }) => deniedBy) ? 'Narrow the rule that denies it,' : `Add a rule,${help}`;
  return [...blocks, ...notes, `${fix} or change the entry.`].join(' ');
}

function whyOpen({ sides, open }: DraftAnswer, { source, destination }: ResolvedQuestion): string {
  const grants = sides
    .filter(({ extent }) => extent !== 'none')
    .slice(-MAX_SIDES)
    .map(({ direction, subject, isolatedBy, allowedBy }) =>
      allowedBy.length === 0 && isolatedBy.length === 0
        ? `No policy isolates the ${direction} of ${subject}.`
        : `The ${direction} of ${subject} is allowed by ${allowedBy.map(reasonText).join('; ')}.`,
    );
  const members = [...new Set(open.map(({ from, to }) => (source.isPodGroup ? from : to)))];
  const examples =
    source.isPodGroup || destination.isPodGroup ? [`It is open for ${shortSeries(members, MAX_OPEN_PARTS)}.`] : [];
  const notes = [source, destination].flatMap((target) => target.notes ?? []);
  return [...examples, ...grants, ...notes, 'Remove or narrow that access, or change the entry.'].join(' ');
}

const isBarePod = (end: Endpoint): boolean => isPod(end) && !isWorkload(end) && Object.keys(end.labels).length === 0;

/** Why a denial may prove less than it seems: the namespace is misspelt, or its pods are let in under other labels. */
function warningsAbout({ network }: CheckContext, { source, destination, flows }: ResolvedQuestion): string[] {
  const [flow] = flows;
  const warnings = [source, destination].flatMap((target) => target.warnings ?? []);
  if (!flow || ![flow.from, flow.to].some(isBarePod)) return warnings;
  const [side, other] = DIRECTIONS.filter((direction) => !openOnSide(network, flow, direction).equals(flow.ports));
  return side && !other ? [...warnings, ...withMoreLabels(network, flow, side)] : warnings;
}

export const expect: Rule = {
  id: 'expect',
  severity: 'error',
  waivable: false,
  description:
    'An entry of `expect` does not hold: a promised connection is not wholly allowed, a forbidden one is at least partly open, or an end or port is unknown. It is a warning where something that was not evaluated could overturn the answer, and where a denial holds, but may not say what was meant.',
  check: wholeEnvironment((environment, flag, context) => {
    for (const { value: entry, origin } of environment.expectations) {
      const resolved = resolveStrictly(context, entry);
      if (resolved instanceof Error) {
        flag(origin(resolved.field), `This expect entry cannot be checked. ${resolved.message}`);
        continue;
      }
      const verdict = verdictOn(context.network, resolved);
      const expected = `${connectionText(verdict)} is expected to be ${entry.allowed ? 'allowed' : 'denied'}`;
      if (verdict.extent !== (entry.allowed ? 'all' : 'none')) {
        const answer = answerTo(context, resolved);
        const why = entry.allowed ? whyBroken(answer) : whyOpen(answer, resolved);
        flag(origin(), `${expected}, and is ${VERDICTS[answer.extent]}. ${why}`);
        continue;
      }
      for (const { message } of unevaluatedIn(context.network, resolved))
        flag(origin(), `${expected}, and that could not be confirmed. ${message}`, 'warning');
      for (const why of entry.allowed ? [] : warningsAbout(context, resolved))
        flag(origin(), `${expected}, and is, but only as written. ${why}`, 'warning');
    }
  }),
};

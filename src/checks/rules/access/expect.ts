import { connectionText, reasonText, VERDICTS } from '../../../access/answer-text';
import { withMoreLabels } from '../../../access/hints';
import { strictInquiryOf, type Inquiry } from '../../../access/inquiry';
import { answerTo, type Answer } from '../../../access/question';
import { isFault, type Scene } from '../../../access/scene';
import { series, shortSeries } from '../../../findings/wording';
import { isWorkload } from '../../../reach/ends';
import { isPod, type End } from '../../../reach/model';
import type { Rule } from '../../rule';

/** A set of pods can have a side for each instance of a fleet. */
const MAX_SIDES = 4;
const MAX_OPEN_PARTS = 3;

function whyBroken({ sides, notes, remedies }: Answer): string {
  const blocks = sides
    .filter(({ extent }) => extent !== 'all')
    .slice(-MAX_SIDES)
    .map(({ direction, subject, extent, isolatedBy }) => {
      const what = extent === 'none' ? 'it' : 'all of it';
      return `The ${direction} of ${subject} blocks it: no rule of ${series(isolatedBy, 'or')} allows ${what}.`;
    });
  const help = remedies.length > 0 ? ' which the reach command can write for you,' : '';
  return [...blocks, ...notes, `Add a rule,${help} or change the entry.`].join(' ');
}

function whyOpen({ sides, open }: Answer, { source, destination }: Inquiry): string {
  const grants = sides
    .filter(({ extent }) => extent !== 'none')
    .slice(-MAX_SIDES)
    .map(({ direction, subject, isolatedBy, allowedBy }) =>
      isolatedBy.length === 0
        ? `No policy isolates the ${direction} of ${subject}.`
        : `The ${direction} of ${subject} is allowed by ${allowedBy.map(reasonText).join('; ')}.`,
    );
  const members = [...new Set(open.map(({ from, to }) => (source.isCrowd ? from : to)))];
  const examples =
    source.isCrowd || destination.isCrowd ? [`It is open for ${shortSeries(members, MAX_OPEN_PARTS)}.`] : [];
  const notes = [source, destination].flatMap((party) => party.notes ?? []);
  return [...examples, ...grants, ...notes, 'Remove or narrow that access, or change the entry.'].join(' ');
}

const isBarePod = (end: End): boolean => isPod(end) && !isWorkload(end) && Object.keys(end.labels).length === 0;

/** A denial proves little for a namespace that is misspelt, or that is let in under other labels. */
function doubtsAbout(
  { world }: Scene,
  { source, destination, passages: [passage] }: Inquiry,
  { blockedBy }: Answer,
): string[] {
  const [side, other] = blockedBy;
  return [
    ...[source, destination].flatMap(({ doubts = [] }) => doubts),
    ...(passage && [passage.from, passage.to].some(isBarePod) && side && !other
      ? withMoreLabels(world, passage, side)
      : []),
  ];
}

export const expect: Rule = {
  id: 'expect',
  severity: 'error',
  waivable: false,
  description:
    'An entry of `expect` does not hold: a promised connection is not wholly allowed, a forbidden one is at least partly open, or an end or port is unknown. It is a warning where a denial holds, but may not say what was meant.',
  check(context, report) {
    const { environment, objects } = context;
    if (environment.expectations.length === 0) return;
    const scene = { world: context.network, objects, environment };
    for (const { value: entry, origin } of environment.expectations) {
      const inquiry = strictInquiryOf(scene, entry);
      if (isFault(inquiry)) {
        report({ place: origin(inquiry.field), message: `This expect entry cannot be checked. ${inquiry.fault}` });
        continue;
      }
      const answer = answerTo(scene, inquiry);
      const expected = `${connectionText(answer)} is expected to be ${entry.allowed ? 'allowed' : 'denied'}`;
      if (answer.extent !== (entry.allowed ? 'all' : 'none')) {
        const why = entry.allowed ? whyBroken(answer) : whyOpen(answer, inquiry);
        report({ place: origin(), message: `${expected}, and is ${VERDICTS[answer.extent]}. ${why}` });
      } else if (!entry.allowed) {
        for (const doubt of doubtsAbout(scene, inquiry, answer))
          report({
            severity: 'warning',
            place: origin(),
            message: `${expected}, and is, but only as written. ${doubt}`,
          });
      }
    }
  },
};

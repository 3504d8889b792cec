import type { Expectation } from '../../../../imports/config';
import { connectionText, reasonText, VERDICTS } from '../../../access/answer-text';
import { resolveAskedPorts } from '../../../access/asked-ports';
import { resolveEnd } from '../../../access/ends';
import { misspeltNamespace, withMoreLabels } from '../../../access/hints';
import { ask, type Answer } from '../../../access/question';
import { isFault, type Scene } from '../../../access/scene';
import { series } from '../../../findings/wording';
import { isWorkload } from '../../../reach/ends';
import { isPod, type End, type Pod } from '../../../reach/model';
import type { Rule } from '../../rule';

function whyBroken({ sides, notes }: Answer): string {
  const blocks = sides
    .filter(({ extent }) => extent !== 'all')
    .map(({ direction, subject, extent, isolatedBy }) => {
      const what = extent === 'none' ? 'it' : 'all of it';
      return `The ${direction} of ${subject} blocks it: no rule of ${series(isolatedBy, 'or')} allows ${what}.`;
    });
  return [...blocks, ...notes, 'Add a rule, which the reach command can write for you, or change the entry.'].join(' ');
}

function whyOpen({ sides }: Answer): string {
  const grants = sides.map(({ direction, subject, isolatedBy, allowedBy }) =>
    isolatedBy.length === 0
      ? `No policy isolates the ${direction} of ${subject}.`
      : `The ${direction} of ${subject} is allowed by ${allowedBy.map(reasonText).join('; ')}.`,
  );
  return [...grants, 'Remove or narrow that access, or change the entry.'].join(' ');
}

const isDescribed = (end: End): end is Pod => isPod(end) && !isWorkload(end);

/** A denial proves little for a namespace that is misspelt, or that is let in under other labels. */
function doubtsAbout(scene: Scene, entry: Expectation, { blockedBy }: Answer): string[] {
  const [from, to] = [entry.from, entry.to].map((written) => {
    const party = resolveEnd(scene, written);
    return isFault(party) ? undefined : party.ends[0];
  });
  if (!from || !to) return [];
  const described = [from, to].filter(isDescribed);
  const asked = resolveAskedPorts(scene.world, entry.port, to, undefined);
  const isWholeNamespace = described.some(({ labels }) => Object.keys(labels).length === 0);
  const [side, other] = blockedBy;
  return [
    ...described.flatMap((pod) => misspeltNamespace(scene.world, pod)),
    ...(isWholeNamespace && side && !other && !isFault(asked)
      ? withMoreLabels(scene.world, { from, to, ports: asked.ports }, side)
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
      const answer = ask(scene, entry);
      if (isFault(answer)) {
        report({ place: origin(answer.field), message: `This expect entry cannot be checked. ${answer.fault}` });
        continue;
      }
      const expected = `${connectionText(answer)} is expected to be ${entry.allowed ? 'allowed' : 'denied'}`;
      if (answer.extent !== (entry.allowed ? 'all' : 'none')) {
        const why = entry.allowed ? whyBroken(answer) : whyOpen(answer);
        report({ place: origin(), message: `${expected}, and is ${VERDICTS[answer.extent]}. ${why}` });
      } else if (!entry.allowed) {
        for (const doubt of doubtsAbout(scene, entry, answer))
          report({
            severity: 'warning',
            place: origin(),
            message: `${expected}, and is, but only as written. ${doubt}`,
          });
      }
    }
  },
};

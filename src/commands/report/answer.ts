import type { Answer } from '../../query/answer';
import { answerText, VERDICTS } from '../../query/answer-text';
import type { Extent } from '../../query/side';
import { printable, type Colour, type Paint } from './style';

const COLOURS: Readonly<Record<Extent, Colour>> = { all: 'green', some: 'yellow', none: 'red' };

/** The answer of `reach`, for a terminal. */
export function answerAsText(answer: Answer, paint: Paint): string {
  const verdict = VERDICTS[answer.extent];
  const text = answerText(answer).split('\n').map(printable).join('\n');
  return paint(COLOURS[answer.extent], verdict) + text.slice(verdict.length);
}

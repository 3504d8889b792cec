import { SECRET_RULES } from '../checks/rules/secrets';
import type { Located, RenderedObject } from '../config/model';
import type { Problem } from '../findings/finding';
import { INPUT_RULES } from '../findings/input-rules';
import { originIn, type Origin } from '../findings/place';
import { renderEnvironment } from '../render/environment';
import type { Data } from '../schema/data';

export interface Survey {
  /** Secrets, and input that is not understood, which may hide one. What holds these must not be copied. */
  readonly obstacles: readonly Problem[];
  /** What the operator's settings render. */
  readonly operatorObjects: readonly RenderedObject[];
}

function isObstacle({ rule, severity }: Problem): boolean {
  return SECRET_RULES.some(({ id }) => id === rule) || (severity === 'error' && Object.hasOwn(INPUT_RULES, rule));
}

/** Renders the inputs where they lie, so that the checks of `synth` say what is safe to copy out of them. */
export function survey(operator: Data, values: Located<unknown> | undefined, files: readonly string[]): Survey {
  const origin: Origin = (...path) =>
    values && path[0] === 'operator' && path[1] === 'values'
      ? values.origin(...path.slice(2))
      : originIn(undefined)(...path);
  const rendered = renderEnvironment(
    'survey',
    { value: { operator, include: files }, origin },
    { directory: process.cwd(), excluded: [] },
  );
  return {
    obstacles: rendered.check({ previousSpecs: new Map() }).filter(isObstacle),
    operatorObjects: rendered.objects.filter(({ role }) => role === 'operator'),
  };
}

import { join } from 'node:path';
import { displayPath } from '../../config/load/files';
import type { Problem } from '../../data/findings/finding';
import { inputProblem } from '../../data/findings/input-rules';
import { placeOfFile, type Place } from '../../data/findings/place';
import { CHANGES, type FolderPlan } from './plan';

function placeOf(out: string, { environment }: FolderPlan, path: string): Place {
  return placeOfFile(displayPath(join(out, environment, path)));
}

export function foreignProblems(out: string, plan: FolderPlan): Problem[] {
  const message =
    'synth did not write this, so it will not delete or replace it. Move it out, and name it under include if it should ship.';
  return plan.foreign.map((path) => inputProblem('foreign-file', message, placeOf(out, plan, path)));
}

export function driftProblems(out: string, plan: FolderPlan): Problem[] {
  return CHANGES.flatMap((change) =>
    plan[change].map((path) => {
      const place = placeOf(out, plan, path);
      return inputProblem(
        'drift',
        `${place.source?.file ?? path} would be ${change}. Run synth, and commit the result.`,
        place,
      );
    }),
  );
}

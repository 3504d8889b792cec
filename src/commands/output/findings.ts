import { join } from 'node:path';
import { displayPath } from '../../config/load/files';
import type { DraftFinding } from '../../data/findings/finding';
import { inputFinding } from '../../data/findings/input-rules';
import { placeOfFile, type Place } from '../../data/findings/place';
import { CHANGES, type FolderPlan } from './plan';

function placeOf(out: string, { environment }: FolderPlan, path: string): Place {
  return placeOfFile(displayPath(join(out, environment, path)));
}

export function foreignFindings(out: string, plan: FolderPlan): DraftFinding[] {
  const message =
    'synth did not write this, so it will not delete or replace it. Move it out, and name it under include if it should ship.';
  return plan.foreign.map((path) => inputFinding('foreign-file', message, placeOf(out, plan, path)));
}

export function driftFindings(out: string, plan: FolderPlan): DraftFinding[] {
  return CHANGES.flatMap((change) =>
    plan[change].map((path) => {
      const place = placeOf(out, plan, path);
      return inputFinding(
        'drift',
        `${place.source?.file ?? path} would be ${change}. Run synth, and commit the result.`,
        place,
      );
    }),
  );
}

import { formatPath, isWithin } from '../../../data/findings/place';
import { INSTANCE_KIND } from '../../../operator/kinds';
import { describeRelease } from '../../../operator/release';
import { NEWEST_KNOWN_VERSION } from '../../../operator/versions';
import { writeBacks } from '../../../operator/write-backs';
import { someOf, type Diagnosis } from '../diagnosis';
import { specOf } from '../examination';
import { differingPaths, prunedPaths } from '../spec-differences';

export const instanceEdited: Diagnosis = {
  id: 'instance-edited',
  severity: 'error',
  description:
    "An instance's spec differs from the committed one. CRD defaults and what the operator writes back do not count. The finding names fields, and never their values.",
  examine(examination) {
    const installed = examination.installedSchema(INSTANCE_KIND);
    const schema = installed ?? describeRelease(NEWEST_KNOWN_VERSION).specs[INSTANCE_KIND];
    return examination.instances.flatMap(({ id, object, live, origin }) => {
      if (!live) return [];
      const spec = specOf(object);
      // What the installed CRD lacks has a finding of its own.
      const excused = [...writeBacks(spec).map(({ path }) => path), ...(installed ? prunedPaths(spec, installed) : [])];
      const paths = differingPaths(spec, specOf(live), schema)
        .filter((path) => !excused.some((outer) => isWithin(path, outer)))
        .map((path) => ['spec', ...path]);
      if (!paths[0]) return [];
      // Values are not shown: a live one may be a secret.
      return {
        subject: id,
        place: origin(...paths[0]),
        message: `The cluster's instance differs at ${someOf(paths.map(formatPath))}: it was edited, is not synced yet, or lost a field to an older CRD. Commit the change, or sync it and remove by hand any field that Git lacks, which a sync leaves.`,
      };
    });
  },
};

import { planApplications } from '../../../config/applications';
import { grouped } from '../../../data/findings/wording';
import { ARGOCD_FOLDER, PLATFORM_FOLDER } from '../../../kube/layout';
import type { Rule } from '../../rule';

/** Argo CD's default `max-combined-directory-manifests-size`. */
const MAX_BYTES = 10_000_000;
/** An Application lists each resource in its status, twice after a sync, and etcd caps an object near 1.5 MB. */
const MAX_RESOURCES = 3000;

function wayOut(folder: string): string {
  if (folder === ARGOCD_FOLDER)
    return 'It holds one Application for each namespace. Give the instances of several namespaces the same "application" key, so that they share one.';
  if (folder === PLATFORM_FOLDER)
    return 'It holds the Namespaces and all else that is cluster-wide, which the "application" key of an instance cannot move. Set createNamespaces to false, include less, or split the environment.';
  return 'Set the "application" key on some of its instances, to put them in an Application of that name.';
}

export const applicationTooLarge: Rule = {
  id: 'application-too-large',
  severity: 'error',
  waivable: false,
  description: `An Application has more than 10 MB of files, past which Argo CD renders nothing, or more than ${grouped(MAX_RESOURCES)} resources, whose status may not fit in etcd.`,
  check({ environment, objects, output }, report) {
    if (!environment.argocd) return;
    for (const { name, folder, objects: members } of planApplications(environment, objects)) {
      const files = [...new Set(members.map(({ file }) => file))];
      const bytes = files.reduce((sum, file) => sum + Buffer.byteLength(output?.files.get(file) ?? ''), 0);
      if (bytes <= MAX_BYTES && members.length <= MAX_RESOURCES) continue;
      const excess =
        bytes > MAX_BYTES
          ? `${grouped(bytes)} bytes of files, and Argo CD reads at most 10 MB`
          : `${grouped(members.length)} resources, and its status has room for ${grouped(MAX_RESOURCES)}`;
      report({
        place: environment.origin('argocd'),
        message: `The Application ${name} has ${excess}. ${wayOut(folder)}`,
      });
    }
  },
};

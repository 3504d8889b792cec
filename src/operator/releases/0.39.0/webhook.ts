import { posix } from 'node:path';
import { formatPath, type Path } from '../../../data/findings/place';
import { quote } from '../../../data/findings/wording';
import type { ReleaseRule } from '../changes';
import { runsNetbird } from './mesh';

// What this release adds to the webhook. It is still never registered, so the cluster takes all of these.

export const twoMeshes: ReleaseRule = {
  id: 'two-meshes',
  severity: 'warning',
  description: 'Tailscale and NetBird are both enabled. The operator runs Tailscale, and leaves NetBird out.',
  check({ spec, origin }, report) {
    if (!spec.netbird?.enabled || runsNetbird(spec)) return;
    report(
      origin('netbird', 'enabled'),
      'spec.netbird.enabled has no effect beside spec.tailscale.enabled: the operator runs one mesh, and Tailscale wins. Turn one of them off.',
    );
  },
};

export const netbirdWithoutKey: ReleaseRule = {
  id: 'netbird-without-key',
  severity: 'warning',
  description: 'NetBird is enabled and names no Secret with a setup key, so the pod cannot join the network.',
  misses: ['setupKeySecretRef'],
  check({ spec, origin }, report) {
    if (!runsNetbird(spec) || spec.netbird?.setupKeySecretRef?.name) return;
    report(
      origin('netbird', 'enabled'),
      'NetBird has no setup key, so the pod cannot join the network. Name a Secret with a reusable key in spec.netbird.setupKeySecretRef.',
    );
  },
};

function pathFault(cleaned: string, earlier: ReadonlySet<string>): string | undefined {
  if (cleaned === '.' || cleaned === '..' || cleaned.startsWith('../'))
    return 'is not a file inside the workspace. Write its path from the top of the workspace.';
  return earlier.has(cleaned) ? 'is listed twice. Remove one.' : undefined;
}

export const managedFilePath: ReleaseRule = {
  id: 'managed-file-path',
  severity: 'warning',
  description: "A path in a workspace's `managedFiles` leads out of the workspace, or is listed twice.",
  check({ spec: { workspace }, origin }, report) {
    if (!workspace) return;
    [workspace, ...(workspace.additionalWorkspaces ?? [])].forEach(({ managedFiles = [] }, position) => {
      const parent: Path = position === 0 ? ['workspace'] : ['workspace', 'additionalWorkspaces', position - 1];
      const earlier = new Set<string>();
      managedFiles.forEach(({ path }, index) => {
        const cleaned = posix.join(path, '.');
        const fault = pathFault(cleaned, earlier);
        const at = [...parent, 'managedFiles', index, 'path'];
        if (fault !== undefined) report(origin(...at), `spec.${formatPath(at)}: ${quote(path)} ${fault}`);
        earlier.add(cleaned);
      });
    });
  },
};

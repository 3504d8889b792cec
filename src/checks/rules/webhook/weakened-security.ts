import { valueAt } from '../../../data/values';
import { instanceRule } from '../../rule';

const WEAK_SETTINGS = [
  { path: ['podSecurityContext', 'runAsNonRoot'], value: false, lets: 'run as root' },
  { path: ['containerSecurityContext', 'runAsNonRoot'], value: false, lets: 'run as root' },
  { path: ['containerSecurityContext', 'allowPrivilegeEscalation'], value: true, lets: 'gain privileges' },
  { path: ['containerSecurityContext', 'readOnlyRootFilesystem'], value: false, lets: 'change its own programs' },
];

export const weakenedSecurity = instanceRule({
  id: 'weakened-security',
  severity: 'warning',
  description:
    "`runAsNonRoot: false`, `allowPrivilegeEscalation: true` or `readOnlyRootFilesystem: false` undoes one of the operator's safe defaults.",
  check({ spec: { security } }, flag) {
    for (const { path, value, lets } of WEAK_SETTINGS) {
      if (valueAt(security, path) !== value) continue;
      flag(
        ['spec', 'security', ...path],
        `spec.security.${path.join('.')} is ${value}, which lets the agent ${lets}. Remove it.`,
      );
    }
  },
});

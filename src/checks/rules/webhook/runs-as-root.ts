import { instanceRule } from '../../rule';

export const runsAsRoot = instanceRule({
  id: 'runs-as-root',
  severity: 'error',
  description: "The pod or the agent's container has `runAsUser: 0`. An agent runs code that a model wrote.",
  check({ spec: { security } }, flag) {
    for (const key of ['podSecurityContext', 'containerSecurityContext'] as const) {
      if (security?.[key]?.runAsUser !== 0) continue;
      flag(
        ['spec', 'security', key, 'runAsUser'],
        `spec.security.${key}.runAsUser is 0, so the agent would run as root. Remove it, or use another user ID.`,
      );
    }
  },
});

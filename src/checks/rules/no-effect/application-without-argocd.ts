import { instanceRule } from '../../rule';

export const applicationWithoutArgoCd = instanceRule({
  id: 'application-without-argocd',
  severity: 'warning',
  description: 'An instance names an `application`, and the environment has no `argocd` to render one.',
  misses: ['argocd'],
  check({ application }, flag, { environment }) {
    if (application === undefined || environment.argocd) return;
    flag(
      ['application'],
      "application only moves the instance's file, since no Application is rendered without argocd. Set argocd, or remove it.",
    );
  },
});

import type { Rule } from '../../rule';

export const defaultProject: Rule = {
  id: 'default-project',
  severity: 'error',
  description:
    "The rendered AppProject is named `default`. It would replace Argo CD's own, and shut out every other Application that uses it.",
  check({ environment: { argocd, origin } }, report) {
    if (argocd?.project !== 'default') return;
    report({
      place: origin('argocd', 'project'),
      message:
        "argocd.project names the AppProject that is rendered. As default it would replace Argo CD's own with one that allows only this environment, and break every other Application in it. Remove the key, or choose another name.",
    });
  },
};

import { posix } from 'node:path';
import { ARGOCD_DEFAULTS } from '../../../config/schema/argocd';
import { quote } from '../../../data/findings/wording';
import type { Rule } from '../../rule';

export const wrongRepositoryPath: Rule = {
  id: 'wrong-repository-path',
  severity: 'warning',
  description:
    '`argocd.path` is not where the output folder lies in its Git repository, so Argo CD would find no manifests.',
  check({ environment: { argocd, origin }, output }, report) {
    const actual = output?.pathInRepository;
    if (!argocd || actual === undefined) return;
    const path = argocd.path ?? ARGOCD_DEFAULTS.path;
    if (posix.join(path, '/') === posix.join(actual, '/')) return;
    report({
      place: origin('argocd', 'path'),
      message: `The Applications read ${quote(path)}, and the output is at ${quote(actual)} in this repository. Set argocd.path to that, or waive this if the output is copied to another repository.`,
    });
  },
};

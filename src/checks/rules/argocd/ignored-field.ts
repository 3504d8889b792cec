import { formatPath } from '../../../data/findings/place';
import { valueAt } from '../../../data/values';
import { writeBacks } from '../../../operator/write-backs';
import { instanceRule } from '../../rule';

const FIXES = {
  autoUpdate: 'Remove the tag, or turn autoUpdate off.',
  selfConfigure: 'Remove the field, or its action from selfConfigure.allowedActions.',
};

export const ignoredField = instanceRule({
  id: 'ignored-field',
  severity: 'warning',
  description:
    'Git sets a field that the operator also writes, under `autoUpdate` or `selfConfigure`. Argo CD must ignore it so that self-heal does not undo the operator, and then it no longer follows Git. That is `image.tag` under `autoUpdate`, and `skills`, `config.raw`, `workspace.initialFiles` or `env` for each of `selfConfigure.allowedActions`.',
  check({ spec }, flag, { environment }) {
    if (!environment.argocd) return;
    for (const { path, cause } of writeBacks(spec)) {
      if (cause === 'restoreFrom' || Object.keys(valueAt(spec, path) ?? '').length === 0) continue;
      const field = ['spec', ...path];
      flag(
        field,
        `Under ${cause} the operator writes ${formatPath(field)}, so it is in ignoreDifferences: Argo CD applies this value when it creates the instance, and no later change to it. ${FIXES[cause]} If it is only a starting value, waive this.`,
      );
    }
  },
});

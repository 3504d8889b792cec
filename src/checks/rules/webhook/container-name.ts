import { quote } from '../../../data/findings/wording';
import { isDnsLabel } from '../../../kube/names';
import { OPERATOR_CONTAINERS } from '../../../operator/pod/containers';
import { instanceRule } from '../../rule';

export const containerName = instanceRule({
  id: 'container-name',
  severity: 'error',
  description:
    "An init container or sidecar has no valid name, the name of another, or that of one of the operator's own containers.",
  check({ spec }, flag) {
    if (!spec.initContainers && !spec.sidecars) return;
    // The webhook keeps the names of the operator's init steps even where they do not run.
    const reserved = OPERATOR_CONTAINERS.filter(
      ({ name, runsIf }) => name.startsWith('init-') || !runsIf || runsIf(spec),
    ).map(({ name }) => name);
    const taken = new Set<string>();
    const faultOf = (name: string): string | undefined => {
      if (reserved.includes(name)) return 'which the operator keeps for a container of its own. Rename it.';
      if (taken.has(name)) return 'as another container of the pod is. Rename one.';
      return isDnsLabel(name) ? undefined : 'which is not a valid name. Use lower-case letters, digits and dashes.';
    };
    for (const key of ['initContainers', 'sidecars'] as const) {
      spec[key]?.forEach(({ name }, index) => {
        const fault = faultOf(name);
        if (fault) flag(['spec', key, index, 'name'], `spec.${key}[${index}] is named ${quote(name)}, ${fault}`);
        taken.add(name);
      });
    }
  },
});

import { groupOf } from '../../../kube/object';
import { objectRule } from '../../rule';

const KUSTOMIZE_GROUP = 'kustomize.config.k8s.io';

export const kustomizeFile = objectRule({
  id: 'kustomize-file',
  severity: 'error',
  waivable: false,
  description:
    "A kustomize `Kustomization` or `Component` is included. It is an input of kustomize, which is not run, and no cluster serves that kind. Flux's `Kustomization` is another kind, and is fine.",
  select: ({ objects }) => objects.filter(({ object }) => groupOf(object) === KUSTOMIZE_GROUP),
  check({ object }, flag) {
    flag(
      ['kind'],
      `This ${object.kind} is for kustomize, which is not run, so the cluster would refuse it. Include the output of kubectl kustomize in its place, or leave its file out with a ! pattern.`,
    );
  },
});

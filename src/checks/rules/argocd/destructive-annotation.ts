import type { Severity } from '../../../data/findings/finding';
import { isProtectedFromPruning, listedOptions, SYNC_OPTIONS } from '../../../kube/argocd';
import type { KubeObject } from '../../../kube/object';
import { eachObject, type Rule } from '../../rule';
import { annotatedObjects } from './annotated';

const HOOKS = ['argocd.argoproj.io/hook', 'helm.sh/hook'];

function faultOf(option: string, prune: boolean | undefined): [Severity, string] | undefined {
  if (option === 'Force=true')
    return ['error', 'lets Argo CD delete the object and create it again, without its data. Remove it.'];
  if (/PropagationPolicy=foreground$/.test(option))
    return [
      'error',
      "asks for deletion in the foreground, which destroys an agent's volume before its backup. Remove it.",
    ];
  if (option === 'Replace=true')
    return [
      'warning',
      'overwrites the whole object at each sync, with its finalizers and all that the cluster wrote. Remove it.',
    ];
  // A user's value for an option takes the place of ours, and only these two values protect.
  if (prune === false && /^(Prune|Delete)=(?!(false|confirm)$)/.test(option))
    return [
      'warning',
      'lifts the protection that prune: false gives, so Argo CD may delete the object. Remove it, or set prune to true.',
    ];
  return undefined;
}

const isKept = ({ metadata }: KubeObject): boolean => isProtectedFromPruning(metadata.annotations?.[SYNC_OPTIONS]);

const checkPatches = eachObject(
  ({ objects }) => objects.filter(({ object, unedited }) => unedited && isKept(unedited) && !isKept(object)),
  ({ object: { kind, metadata } }, flag) =>
    flag(
      ['metadata'],
      `A patch or a resolver takes Prune=false off the ${kind} ${metadata.name}, so Argo CD deletes it when it leaves Git. Keep the annotation ${SYNC_OPTIONS}.`,
      'warning',
    ),
);

export const destructiveAnnotation: Rule = {
  id: 'destructive-annotation',
  severity: 'error',
  description:
    'An annotation on an instance or a Namespace has Argo CD delete it: a hook, `Force=true` or foreground propagation. `Replace=true` is a warning, as are `Prune=true` and `Delete=true` without `prune: true`, and a patch that removes `Prune=false` from any object of ours.',
  check(context, report) {
    checkPatches(context, report);
    for (const { subject, annotations, origin, holdsData, prune } of annotatedObjects(context)) {
      if (!holdsData) continue;
      for (const key of HOOKS.filter((each) => (annotations[each] ?? 'Skip') !== 'Skip')) {
        const message = `${key} makes this a hook, which Argo CD deletes and creates again at each sync, without its data. Remove it, and order it with a sync-wave.`;
        report({ subject, place: origin(key), message });
      }
      for (const option of listedOptions(annotations[SYNC_OPTIONS])) {
        const [severity, fault] = faultOf(option, prune) ?? [];
        if (fault)
          report({ subject, severity, place: origin(SYNC_OPTIONS), message: `The sync option ${option} ${fault}` });
      }
    }
  },
};

import { extended } from '../data/values';
import type { KubeObject } from './object';

/** The annotations that make an object a hook. */
export const HOOKS = ['argocd.argoproj.io/hook', 'helm.sh/hook'];
export const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';
export const SYNC_WAVE = 'argocd.argoproj.io/sync-wave';
export const COMPARE_OPTIONS = 'argocd.argoproj.io/compare-options';

/** The order inside one Application, which pruning reverses. All else, such as the operator and included objects, is in wave 0. */
export const WAVES = { setup: -1, policy: -1, customResource: 1, pruneMarker: -1 } as const;

export interface SyncSettings {
  readonly wave?: number;
  /** Kept when it leaves Git, and when its Application is deleted. */
  readonly keep?: boolean;
  /** Its CRD comes from another Application, which may not have synced yet. */
  readonly crdElsewhere?: boolean;
}

export function listedOptions(annotation: string | undefined): string[] {
  const options = annotation?.split(',') ?? [];
  return options.map((option) => option.trim()).filter(Boolean);
}

/** Whether Argo CD leaves an object that has left Git in the cluster, at least until someone confirms. */
export function isProtectedFromPruning(syncOptions: string | undefined): boolean {
  return listedOptions(syncOptions).some((option) => option === 'Prune=false' || option === 'Prune=confirm');
}

/** Adds options to an annotation. Where the user has set one of them, their value stays. */
function withOptions(annotation: string | undefined, options: string): string {
  if (annotation === undefined) return options;
  const own = listedOptions(annotation);
  const isUnset = (option: string): boolean => !own.some((other) => other.split('=')[0] === option.split('=')[0]);
  return [...own, ...listedOptions(options).filter(isUnset)].join(',');
}

export function withSyncSettings<T extends KubeObject>(object: T, { wave, keep, crdElsewhere }: SyncSettings): T {
  const annotations: Record<string, string> = extended({}, object.metadata.annotations ?? {});
  if (wave !== undefined) annotations[SYNC_WAVE] ??= String(wave);
  if (keep) {
    annotations[SYNC_OPTIONS] = withOptions(annotations[SYNC_OPTIONS], 'Prune=false,Delete=false');
    // Without this, a kept object that has left Git holds its Application out of sync for ever.
    annotations[COMPARE_OPTIONS] = withOptions(annotations[COMPARE_OPTIONS], 'IgnoreExtraneous');
  }
  if (crdElsewhere)
    annotations[SYNC_OPTIONS] = withOptions(annotations[SYNC_OPTIONS], 'SkipDryRunOnMissingResource=true');
  return { ...object, metadata: extended(object.metadata, { annotations }) };
}

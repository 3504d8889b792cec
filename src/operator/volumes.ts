import type { InstanceSpec } from '../../imports/openclaw';
import { orElse } from '../data/values';
import type { Labels } from '../kube/object';

/** A volume whose claim the operator makes once, and never changes. */
export interface ClaimedVolume {
  /** Its settings are at `spec.KEY.persistence`. */
  readonly key: 'storage' | 'chromium';
  readonly holds: string;
  readonly suffix: string;
  readonly isOn: (spec: InstanceSpec) => boolean;
}

export const DATA_VOLUME: ClaimedVolume = {
  key: 'storage',
  holds: "the agent's data",
  suffix: '-data',
  isOn: ({ storage }) => storage?.persistence?.enabled !== false,
};

/** The operator deletes its claim when it is turned off, and never releases that from the instance. */
export const BROWSER_VOLUME: ClaimedVolume = {
  key: 'chromium',
  holds: "the browser's profile",
  suffix: '-chromium-data',
  isOn: ({ chromium }) => chromium?.enabled === true && chromium.persistence?.enabled === true,
};

export const VOLUMES = [DATA_VOLUME, BROWSER_VOLUME];

/** Each replica then has a data claim of its own, and `existingClaim` is ignored. */
export const isScaled = ({ availability }: InstanceSpec): boolean => availability?.autoScaling?.enabled === true;

/** The claim of a volume that is on, in an instance that does not scale. */
export const claimName = ({ key, suffix }: ClaimedVolume, name: string, spec: InstanceSpec): string =>
  orElse(spec[key]?.persistence?.existingClaim, name + suffix);

/** The one claim that holds a volume, if there is one. */
export function claimOf(volume: ClaimedVolume, name: string, spec: InstanceSpec): string | undefined {
  if (!volume.isOn(spec) || (volume === DATA_VOLUME && isScaled(spec))) return undefined;
  return claimName(volume, name, spec);
}

/** Whether the operator makes the claims for a volume, from the instance's size and class. */
export function isProvisioned(volume: ClaimedVolume, spec: InstanceSpec): boolean {
  if (!volume.isOn(spec)) return false;
  return !spec[volume.key]?.persistence?.existingClaim || (volume === DATA_VOLUME && isScaled(spec));
}

const SKIP_BACKUP = 'openclaw.rocks/skip-backup';

/** Whether a deleted instance stays until its pods have stopped. The operator waits for them only to back the volume up. */
export function outlastsItsPods({ spec, annotations }: { spec: InstanceSpec; annotations?: Labels }): boolean {
  return DATA_VOLUME.isOn(spec) && annotations?.[SKIP_BACKUP] !== 'true';
}

/**
 * The claims that an instance owns and that the operator does not release, so that they are deleted with it.
 * One that has the operator's own name for it is still owned after `existingClaim` names it, and is never released.
 */
export function claimsDeletedWith(name: string, spec: InstanceSpec): string[] {
  return VOLUMES.flatMap((volume) => {
    const { existingClaim } = spec[volume.key]?.persistence ?? {};
    const isReleased = volume === DATA_VOLUME && spec.storage?.persistence?.orphan !== false;
    const own = name + volume.suffix;
    return existingClaim === own || (claimOf(volume, name, spec) === own && !isReleased) ? own : [];
  });
}

export const TENANT_LABEL = 'openclaw.rocks/tenant';

/** Where in the bucket the operator keeps an instance's backups. `tenant` is the value of its `TENANT_LABEL`. */
export const backupFolderOf = (namespace: string, tenant = namespace.replace(/^oc-tenant-/, '')): string =>
  `backups/${tenant}/`;

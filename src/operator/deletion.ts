import type { InstanceSpec } from '../../imports/openclaw';
import type { Labels } from '../kube/object';
import { BROWSER_VOLUME, claimOf, DATA_VOLUME, isProvisioned, isScaled } from './volumes';

const SKIP_BACKUP = 'openclaw.rocks/skip-backup';

/** Whether a deleted instance stays until its pods have stopped. The operator waits for them only to back the volume up. */
export function outlastsItsPods({ spec, annotations }: { spec: InstanceSpec; annotations?: Labels }): boolean {
  return DATA_VOLUME.isOn(spec) && annotations?.[SKIP_BACKUP] !== 'true';
}

/** The claims that an instance owns and that the operator does not release, so that they are deleted with it. */
export function claimsDeletedWith(name: string, spec: InstanceSpec): string[] {
  const releasesData = spec.storage?.persistence?.orphan !== false || isScaled(spec);
  return (releasesData ? [BROWSER_VOLUME] : [DATA_VOLUME, BROWSER_VOLUME])
    .filter((volume) => isProvisioned(volume, spec))
    .flatMap((volume) => claimOf(volume, name, spec) ?? []);
}

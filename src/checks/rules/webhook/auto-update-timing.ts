import { textAt } from '../../../data/values';
import { durationSeconds } from '../../../kube/schema/formats';
import { AUTO_UPDATE_RANGES } from '../../../operator/admission';
import { instanceRule } from '../../rule';

const seconds = (duration: string): number => durationSeconds(duration) ?? 0;

export const autoUpdateTiming = instanceRule({
  id: 'auto-update-timing',
  severity: 'error',
  description: '`autoUpdate.checkInterval` is outside 1h to 168h, or `healthCheckTimeout` is outside 2m to 30m.',
  check({ spec: { autoUpdate } }, flag) {
    if (!autoUpdate) return;
    for (const [key, { least, most }] of Object.entries(AUTO_UPDATE_RANGES)) {
      const duration = textAt(autoUpdate, [key]);
      if (!duration || (seconds(duration) >= seconds(least) && seconds(duration) <= seconds(most))) continue;
      flag(
        ['spec', 'autoUpdate', key],
        `spec.autoUpdate.${key} is ${duration}, which is out of range. Use ${least} to ${most}.`,
      );
    }
  },
});

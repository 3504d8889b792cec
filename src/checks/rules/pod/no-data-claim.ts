import { formatPath, type Path } from '../../../data/findings/place';
import { dataClaim } from '../../../operator/derived-names';
import { instanceRule } from '../../rule';

export const noDataClaim = instanceRule({
  id: 'no-data-claim',
  severity: 'warning',
  description:
    'A backup or restore Job mounts `NAME-data`, or the `existingClaim`, and the agent does not use that claim: under autoscaling each replica has its own, and without persistence there is none. A restore that waits for the claim keeps the operator from making the pod. An update that waits for its backup leaves the agent stopped.',
  check({ name, spec }, flag) {
    const { restoreFrom, backup, autoUpdate, storage, availability } = spec;
    const persists = storage?.persistence?.enabled !== false;
    if (persists && !availability?.autoScaling?.enabled) return;
    const cause = persists
      ? 'under autoScaling each replica has a claim of its own instead'
      : 'with persistence off the agent has no claim';
    const turnOff = persists ? 'turn autoscaling off' : 'turn persistence on';
    const report = (path: Path, job: string, otherwise: string, fix: string): void =>
      flag(
        ['spec', ...path],
        `${formatPath(['spec', ...path])} makes ${job} mount the claim ${dataClaim(name, spec)}, and ${cause}, so ${otherwise}. ${fix}, or ${turnOff}.`,
      );
    if (restoreFrom)
      report(
        ['restoreFrom'],
        'a Job',
        "the restore never reaches the agent's data, and can hold up its pod",
        'Remove it',
      );
    // Without persistence, the operator makes neither of these.
    if (!persists) return;
    if (backup?.schedule) report(['backup', 'schedule'], 'a CronJob', "the agent's data is not backed up", 'Remove it');
    if (autoUpdate?.enabled && autoUpdate.backupBeforeUpdate !== false) {
      report(
        ['autoUpdate', 'enabled'],
        'the backup before an update',
        'an update can leave the agent stopped',
        'Set backupBeforeUpdate to false',
      );
    }
  },
});

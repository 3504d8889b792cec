import { textAt } from '../../../data/values';
import { durationSeconds } from '../../../kube/schema/formats';
import { schemaAt } from '../../../kube/schema/schema';
import { AUTO_UPDATE_RANGES, FORCE_PATH } from '../../../operator/admission';
import { instanceSpec } from '../../../operator/schema/instance-spec';
import { claimName, DATA_VOLUME } from '../../../operator/volumes';
import { fieldRule, type Rule } from '../../rule';

// Settings that the CRD takes, and that contradict each other or are out of range.

const CONFIG = ['spec', 'config'];
const DEFAULT_MAX_REPLICAS = Number(schemaAt(instanceSpec, ['availability', 'autoScaling', 'maxReplicas'])?.default);

const seconds = (duration: string): number => durationSeconds(duration) ?? 0;

export const SETTING_RULES: readonly Rule[] = [
  fieldRule({
    id: 'config-source',
    severity: 'error',
    description:
      '`config.format: json5` stands beside `raw` or `mergeMode: merge`, or `config.configMapRef` has an empty name.',
    check({ spec: { config } }, flag) {
      if (config?.configMapRef?.name === '')
        flag([...CONFIG, 'configMapRef', 'name'], 'is empty. Name the ConfigMap, or remove configMapRef.');
      if (config?.format !== 'json5') return;
      if (config.raw) {
        flag(
          [...CONFIG, 'format'],
          'is json5, but config.raw is always JSON. Remove format, or move the text to a ConfigMap and name it in configMapRef.',
        );
      }
      if (config.mergeMode === 'merge') {
        flag(
          [...CONFIG, 'mergeMode'],
          'is merge, which cannot read format json5. Use overwrite, or write the config as JSON.',
        );
      }
    },
  }),
  fieldRule({
    id: 'force-paths',
    severity: 'error',
    description: '`config.forcePaths` is set without `mergeMode: merge`, or an entry is not a dotted path.',
    check({ spec: { config } }, flag) {
      if (!config?.forcePaths?.length) return;
      if (config.mergeMode !== 'merge')
        flag([...CONFIG, 'forcePaths'], 'counts only under mergeMode: merge. Set that, or remove forcePaths.');
      for (const [index, entry] of config.forcePaths.entries()) {
        if (FORCE_PATH.test(entry)) continue;
        flag(
          [...CONFIG, 'forcePaths', index],
          'is not a dotted path. Join letters, digits, dashes and underscores with single dots, as in models.providers.',
        );
      }
    },
  }),
  fieldRule({
    id: 'auto-update-timing',
    severity: 'error',
    description: '`autoUpdate.checkInterval` is outside 1h to 168h, or `healthCheckTimeout` is outside 2m to 30m.',
    check({ spec: { autoUpdate } }, flag) {
      for (const [key, { least, most }] of Object.entries(AUTO_UPDATE_RANGES)) {
        const duration = textAt(autoUpdate, [key]);
        if (duration && (seconds(duration) < seconds(least) || seconds(duration) > seconds(most)))
          flag(['spec', 'autoUpdate', key], `is ${duration}, which is out of range. Use ${least} to ${most}.`);
      }
    },
  }),
  fieldRule({
    id: 'autoscaling-conflict',
    severity: 'error',
    description: 'Autoscaling is on for a `suspended` instance, or its `minReplicas` is above its `maxReplicas`.',
    check({ spec: { availability, suspended } }, flag) {
      if (!availability?.autoScaling?.enabled) return;
      const { minReplicas = 1, maxReplicas = DEFAULT_MAX_REPLICAS } = availability.autoScaling;
      if (suspended) {
        flag(
          ['spec', 'suspended'],
          'and spec.availability.autoScaling.enabled both decide the number of replicas. Turn one of them off.',
        );
      }
      if (minReplicas > maxReplicas) {
        flag(
          ['spec', 'availability', 'autoScaling', 'minReplicas'],
          `is ${minReplicas} and maxReplicas is ${maxReplicas}, so the cluster would refuse the autoscaler. Raise maxReplicas.`,
        );
      }
    },
  }),
  fieldRule({
    id: 'no-data-claim',
    severity: 'warning',
    description:
      'A backup or restore Job mounts `NAME-data`, or the `existingClaim`, and the agent does not use that claim: under autoscaling each replica has its own, and without persistence there is none. A restore that waits for the claim keeps the operator from making the pod. An update that waits for its backup leaves the agent stopped.',
    check({ name, spec }, flag) {
      const { restoreFrom, backup, autoUpdate, storage, availability } = spec;
      const persists = storage?.persistence?.enabled !== false;
      if (persists && !availability?.autoScaling?.enabled) return;
      const [cause, otherFix] = persists
        ? ['under autoScaling each replica has a claim of its own instead', 'turn autoscaling off']
        : ['with persistence off the agent has no claim', 'turn persistence on'];
      const message = (job: string, outcome: string, fix = 'Remove it'): string =>
        `makes ${job} mount the claim ${claimName(DATA_VOLUME, name, spec)}, and ${cause}, so ${outcome}. ${fix}, or ${otherFix}.`;
      if (restoreFrom) {
        const outcome = "the restore never reaches the agent's data, and can hold up its pod";
        flag(['spec', 'restoreFrom'], message('a Job', outcome));
      }
      // Without persistence, the operator makes no backups.
      if (!persists) return;
      if (backup?.schedule)
        flag(['spec', 'backup', 'schedule'], message('a CronJob', "the agent's data is not backed up"));
      if (autoUpdate?.enabled && autoUpdate.backupBeforeUpdate !== false) {
        const [job, outcome] = ['the backup before an update', 'an update can leave the agent stopped'];
        flag(['spec', 'autoUpdate', 'enabled'], message(job, outcome, 'Set backupBeforeUpdate to false'));
      }
    },
  }),
  fieldRule({
    id: 'ca-bundle-source',
    severity: 'error',
    description: '`security.caBundle` needs exactly one of `configMapName` and `secretName`.',
    check({ spec }, flag) {
      const [bundle, path] = [spec.security?.caBundle, ['spec', 'security', 'caBundle']];
      if (bundle?.configMapName && bundle.secretName)
        flag(path, 'has both configMapName and secretName, and only the ConfigMap would be read. Keep one.');
      if (bundle && !bundle.configMapName && !bundle.secretName)
        flag(path, 'names nothing to mount, so the pod could not be created. Set configMapName or secretName.');
    },
  }),
];

import { instanceRule } from '../../rule';

export const configSource = instanceRule({
  id: 'config-source',
  severity: 'error',
  description:
    '`config.format: json5` stands beside `raw` or `mergeMode: merge`, or `config.configMapRef` has an empty name.',
  check({ spec: { config } }, flag) {
    if (config?.configMapRef?.name === '') {
      flag(
        ['spec', 'config', 'configMapRef', 'name'],
        'spec.config.configMapRef.name is empty. Name the ConfigMap, or remove configMapRef.',
      );
    }
    if (config?.format !== 'json5') return;
    if (config.raw) {
      flag(
        ['spec', 'config', 'format'],
        'spec.config.format is json5, but config.raw is always JSON. Remove format, or move the text to a ConfigMap and name it in configMapRef.',
      );
    }
    if (config.mergeMode === 'merge') {
      flag(
        ['spec', 'config', 'mergeMode'],
        'spec.config.mergeMode is merge, which cannot read format json5. Use overwrite, or write the config as JSON.',
      );
    }
  },
});

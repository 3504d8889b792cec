import type { Rule } from '../../rule';

export const otlpEndpoint: Rule = {
  id: 'otlp-endpoint',
  severity: 'error',
  waivable: false,
  description: "The chart's `otlp.enabled` is set without `otlp.endpoint`, which the chart requires.",
  check({ environment: { operator } }, report) {
    const { enabled, endpoint } = operator.values.otlp;
    if (!operator.install || !enabled || endpoint?.trim()) return;
    report({
      place: operator.origin('values', 'otlp', 'endpoint'),
      message:
        "operator.values.otlp is enabled and has no endpoint to send to. Set otlp.endpoint to the collector's host and port.",
    });
  },
};

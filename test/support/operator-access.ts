/** The `instanceDefaults` that give the access of the operator's own policy. An instance may take them too. */
export const OPERATOR_ACCESS = {
  egress: { dns: 'anywhere', https: 'anywhere', apiServer: 'anywhere' },
  spec: { security: { networkPolicy: { allowSameNamespaceIngress: true } } },
};

const isMap = (value: unknown) => typeof value === 'object' && value !== null && !Array.isArray(value);

function laidOver(base: any, own: any): any {
  if (!isMap(base) || !isMap(own)) return own === undefined ? base : own;
  const keys = Object.keys({ ...base, ...own });
  return Object.fromEntries(keys.map((key) => [key, laidOver(base[key], own[key])]));
}

/** The environment, with its `instanceDefaults` laid over the operator's own access. */
export const withOperatorAccess = (environment: any = {}, instanceDefaults: object = OPERATOR_ACCESS) =>
  laidOver({ instanceDefaults }, environment);

/** The part of a spec that lets the instance's own namespace in, to its application ports and to metrics. */
export const ADMITS_NAMESPACE = OPERATOR_ACCESS.spec;

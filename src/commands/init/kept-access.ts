import type { InstanceSpec } from '../../../imports/openclaw';
import { OPERATOR_ACCESS } from '../../config/default-access';
import { commented } from '../../config/print-typescript';
import type { Data } from '../../data/values';
import type { KubeObject } from '../../kube/object';
import { isInstanceObject } from '../../operator/kinds';

/** Fits in a comment of the config, and is printed too. */
export const HOW_TO_CLOSE = `instanceDefaults keeps the access that the operator's own policy gives: DNS and port 443 to any address, and a way in
for every pod of the namespace. After the takeover, close it: remove those lines, and allowSameNamespaceIngress: true
wherever an instance has it. Then synth, and "diff HEAD dist" shows what goes.`;

const shutsOutNamespace = ({ spec }: KubeObject): boolean =>
  (spec as InstanceSpec | undefined)?.security?.networkPolicy?.allowSameNamespaceIngress === false;

/** The `instanceDefaults` under which the instances among these objects keep their access. */
export function keptAccess(objects: readonly KubeObject[]): Data {
  if (!objects.filter(isInstanceObject).some(shutsOutNamespace)) return OPERATOR_ACCESS;
  const networking = commented('The operator admits the namespace to metrics, even where it is shut out of the rest.', {
    metricsIngress: { from: 'SameNamespace' },
  });
  return { ...OPERATOR_ACCESS, spec: { ...OPERATOR_ACCESS.spec, networking } };
}

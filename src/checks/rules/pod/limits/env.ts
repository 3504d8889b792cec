import type {
  EnvFromSource,
  EnvVar,
  EnvVarSource,
  ObjectFieldSelector,
  ResourceFieldSelector,
  SecretKeySelector,
} from '../../../../../imports/k8s';
import { amountOf } from '../../../../kube/schema/formats';
import { dataKey, each, exactlyOne, fields, matching, needs, oneOf, refuseIf, type Limit } from './limit';

const POD_FIELD =
  /^(metadata\.(name|namespace|uid|(labels|annotations)\['.+'])|spec\.(nodeName|host|serviceAccountName)|status\.(host|pod)IPs?)$/;

const keyRef = fields<SecretKeySelector>({ key: dataKey }, needs('name', 'key'));

export const fieldRef = (paths: RegExp, examples: string): Limit<ObjectFieldSelector> =>
  fields(
    { apiVersion: oneOf('v1'), fieldPath: matching(paths, `a field that can be read here, such as ${examples}`) },
    needs('fieldPath'),
  );

const MEMORY_DIVISORS = '1Mi 1 1k 1M 1G 1T 1P 1E 1Ki 1Gi 1Ti 1Pi 1Ei'.split(' ');

export const resourceFieldRef = fields<ResourceFieldSelector>(
  {
    resource: matching(
      /^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.+)$/,
      'a request or limit, such as limits.memory',
    ),
  },
  needs('resource'),
  ({ resource, divisor = '1' }) => {
    const units = resource.endsWith('.cpu') ? ['1m', '1'] : MEMORY_DIVISORS;
    const isUnit = ['0', ...units].some((unit) => amountOf(unit) === amountOf(divisor));
    return refuseIf(!isUnit, `is ${divisor}. It must be one unit, such as ${units[0] ?? ''}.`, 'divisor');
  },
);

const valueFrom = fields<EnvVarSource>(
  {
    secretKeyRef: keyRef,
    configMapKeyRef: keyRef,
    fieldRef: fieldRef(POD_FIELD, 'metadata.name or status.podIP'),
    resourceFieldRef,
  },
  exactlyOne('secretKeyRef', 'configMapKeyRef', 'fieldRef', 'resourceFieldRef'),
);

export const env = each<EnvVar>(
  fields({ valueFrom }, (variable) =>
    refuseIf(variable.value && variable.valueFrom, 'has both value and valueFrom. Keep one.'),
  ),
);

export const envFrom = each<EnvFromSource>(
  fields(
    {
      secretRef: needs('name'),
      configMapRef: needs('name'),
      prefix: matching(/^[\x20-\x3c\x3e-\x7e]+$/, 'printable ASCII with no "="'),
    },
    exactlyOne('secretRef', 'configMapRef'),
  ),
);

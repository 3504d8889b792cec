import { formatPath, type PathStep } from '../../../data/findings/place';
import { isData } from '../../../data/values';
import type { KubeObject } from '../../../kube/object';
import { objectRule } from '../../rule';
import { isLiteral } from './secret-values';

const DATA_FIELDS = ['data', 'stringData'];

const isSecret = ({ apiVersion, kind }: KubeObject): boolean => kind === 'Secret' && apiVersion === 'v1';

export function isSecretData(object: KubeObject, field: PathStep | undefined): boolean {
  return isSecret(object) && DATA_FIELDS.includes(String(field));
}

const holdsValue = (value: unknown): boolean => (typeof value === 'string' ? isLiteral(value) : value !== null);

export const secretData = objectRule({
  id: 'secret-data',
  severity: 'error',
  description:
    'A `Secret` has `data` or `stringData`, which would be committed. Base64 hides nothing. An empty value, or a placeholder that a plugin fills in, is fine. The finding never shows the value.',
  select: ({ objects }) => objects.filter(({ object }) => isSecret(object)),
  check({ object }, flag) {
    for (const field of DATA_FIELDS) {
      const data = object[field] ?? {};
      const keys = isData(data) ? Object.keys(data).filter((key) => holdsValue(data[key])) : undefined;
      for (const path of keys?.map((key) => [field, key]) ?? [[field]]) {
        flag(
          path,
          `This Secret's ${formatPath(path)} would be committed, readable to anyone with the repository. Make the Secret outside Git, or include a SealedSecret or ExternalSecret. If it was ever pushed, replace the value.`,
        );
      }
    }
  },
});

import type { Path } from '../../../data/findings/place';
import { isData, valueAt } from '../../../data/values';
import { builtInScope, type KubeObject } from '../../../kube/object';
import { objectRule } from '../../rule';

const isCipherText = (value: unknown): boolean => typeof value === 'string' && value.startsWith('ENC[AES256_GCM,');

function encryptedAt(object: KubeObject): Path | undefined {
  if (isData(object.sops)) return ['sops'];
  return ['data', 'stringData']
    .map((field) => [field])
    .find((path) => Object.values(valueAt(object, path) ?? {}).some(isCipherText));
}

export const sopsEncrypted = objectRule({
  id: 'sops-encrypted',
  severity: 'warning',
  description:
    'An included object is encrypted with SOPS. The output is applied as it is, with no plugin, so nothing decrypts it. Under `argocd` it is an error when the object has the `sops` key, which the API server refuses. A `SopsSecret`, which its own operator decrypts in the cluster, is fine.',
  select: ({ objects }) => objects.filter(({ role, object }) => role === 'included' && object.kind !== 'SopsSecret'),
  check({ object }, flag, { environment }) {
    const path = encryptedAt(object);
    if (!path) return;
    const isRefused = environment.argocd && path[0] === 'sops' && builtInScope(object);
    flag(
      path,
      `This ${object.kind} is encrypted with SOPS, and nothing decrypts the output before it is applied. Deliver it by other means, or include a SealedSecret or ExternalSecret in its place.`,
      isRefused ? 'error' : undefined,
    );
  },
});

import type { EnvVar } from '../../../../imports/k8s';
import type { InstanceSpec } from '../../../../imports/openclaw';
import { formatPath, type Path } from '../../../data/findings/place';
import { didYouMean, quote } from '../../../data/findings/wording';
import type { KubeObject } from '../../../kube/object';
import { AGENT_CONFIG_FILE } from '../../../operator/admission';
import { orElse } from '../../../operator/chart/installation';
import { includedObject } from '../../included';
import { instanceRule } from '../../rule';

interface KeyReference {
  readonly path: Path;
  readonly kind: 'ConfigMap' | 'Secret';
  readonly name: string | undefined;
  readonly key: string;
  readonly otherwise?: string;
}

const NO_POD = 'the operator never makes the pod';

function inEnv(env: readonly EnvVar[] = [], ...at: Path): KeyReference[] {
  return env.flatMap(({ valueFrom }, index) => {
    const [field, kind] = valueFrom?.secretKeyRef
      ? (['secretKeyRef', 'Secret'] as const)
      : (['configMapKeyRef', 'ConfigMap'] as const);
    const reference = valueFrom?.[field];
    if (!reference || reference.optional) return [];
    return { path: [...at, index, 'valueFrom', field], kind, name: reference.name, key: reference.key };
  });
}

function referencesOf(spec: InstanceSpec): KeyReference[] {
  const { config, gateway, security, tailscale, netbird, webTerminal, chromium } = spec;
  const bundle = security?.caBundle;
  const secret = (path: Path, name: string | undefined, key: string): KeyReference => ({
    path,
    kind: 'Secret',
    name,
    key,
  });
  const login = webTerminal?.enabled ? webTerminal.credential?.secretRef.name : undefined;
  return [
    {
      path: ['config', 'configMapRef'],
      kind: 'ConfigMap',
      name: config?.configMapRef?.name,
      key: orElse(config?.configMapRef?.key, AGENT_CONFIG_FILE),
      otherwise: NO_POD,
    },
    { ...secret(['gateway', 'existingSecret'], gateway?.existingSecret, 'token'), otherwise: NO_POD },
    {
      path: ['security', 'caBundle'],
      kind: bundle?.configMapName ? 'ConfigMap' : 'Secret',
      name: bundle?.configMapName?.length ? bundle.configMapName : bundle?.secretName,
      key: orElse(bundle?.key, 'ca-bundle.crt'),
      otherwise: 'no certificate is added',
    },
    ...(tailscale?.enabled
      ? [
          secret(
            ['tailscale', 'authKeySecretRef'],
            tailscale.authKeySecretRef?.name,
            orElse(tailscale.authKeySecretKey, 'authkey'),
          ),
        ]
      : []),
    ...(netbird?.enabled
      ? [
          secret(
            ['netbird', 'setupKeySecretRef'],
            netbird.setupKeySecretRef?.name,
            orElse(netbird.setupKeySecretKey, 'setupkey'),
          ),
        ]
      : []),
    ...(login
      ? ['username', 'password'].map((key) => secret(['webTerminal', 'credential', 'secretRef'], login, key))
      : []),
    ...inEnv(spec.env, 'env'),
    ...inEnv(chromium?.enabled ? chromium.extraEnv : [], 'chromium', 'extraEnv'),
    ...(['initContainers', 'sidecars'] as const).flatMap(
      (list) => spec[list]?.flatMap(({ env }, index) => inEnv(env, list, index, 'env')) ?? [],
    ),
  ];
}

/** Undefined for an empty object with a label or annotation, which may ask a controller to fill it. */
function keysOf({ data, stringData, binaryData, metadata }: KubeObject): string[] | undefined {
  const keys = [data, stringData, binaryData].flatMap((map) => Object.keys(map ?? {}));
  return keys.length === 0 && (metadata.labels ?? metadata.annotations) ? undefined : keys;
}

export const missingKey = instanceRule({
  id: 'missing-key',
  severity: 'warning',
  description:
    "An instance reads a key from a ConfigMap or Secret that is in the render, and that object lacks the key. This covers `config.configMapRef`, the gateway's token, the CA bundle, a mesh's key, the terminal's login and each `valueFrom`. An object that is not in the render is not checked.",
  check({ namespace, spec }, flag, context) {
    for (const { path, kind, name, key, otherwise = 'the container never starts' } of referencesOf(spec)) {
      const holder = name ? includedObject(context, kind, namespace, name) : undefined;
      const keys = holder && keysOf(holder.object);
      if (!keys || keys.includes(key)) continue;
      flag(
        ['spec', ...path],
        `${formatPath(['spec', ...path])} reads the key ${quote(key)}, which the ${kind} ${holder.object.metadata.name} lacks, so ${otherwise}.${didYouMean(key, keys)} Add the key there, or name one that it has.`,
      );
    }
  },
});

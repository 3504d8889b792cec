import type { InstanceSpec } from '../../../imports/openclaw';
import { orElse } from '../chart/installation';
import { CONFIG_SUFFIX, createsRole, GATEWAY_TOKEN_SUFFIX, TAILSCALE_STATE_SUFFIX } from '../derived-names';
import { API_GROUP, INSTANCE_KIND, PLURALS, SELF_CONFIG_KIND } from '../kinds';
import { runsNetbird } from '../releases/0.39.0';

// The Secrets and the Role that the operator gives an instance's pod.

const named = (...names: (string | false | undefined)[]): string[] => names.filter((name): name is string => !!name);

/** The pod restarts when the content of one of these changes. */
export function watchedSecrets(name: string, { envFrom = [], gateway, tailscale }: InstanceSpec): string[] {
  return named(
    orElse(gateway?.existingSecret, name + GATEWAY_TOKEN_SUFFIX),
    ...envFrom.map(({ secretRef }) => secretRef?.name),
    tailscale?.enabled && tailscale.authKeySecretRef?.name,
  );
}

const netbirdKey = (spec: InstanceSpec): string[] => named(runsNetbird(spec) && spec.netbird?.setupKeySecretRef?.name);

/** The Secrets that reach the pod by a setting of the spec, and not by a variable or a volume of the user's own. */
export function secretsInSettings(name: string, spec: InstanceSpec): string[] {
  const { webTerminal, security } = spec;
  return [
    ...watchedSecrets(name, spec),
    ...netbirdKey(spec),
    ...named(webTerminal?.enabled && webTerminal.credential?.secretRef.name, security?.caBundle?.secretName),
  ];
}

export interface RbacRule {
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly verbs: readonly string[];
  readonly resourceNames?: readonly string[] | undefined;
}

const rule = (verbs: string[], group: string, resource: string, resourceNames?: string[]): RbacRule => ({
  apiGroups: [group],
  resources: [resource],
  verbs,
  resourceNames,
});

/** The rules of the Role that the operator binds to the pod's account. */
export function roleRules(name: string, spec: InstanceSpec): RbacRule[] {
  if (!createsRole(spec)) return [];
  const toConfigureItself = [
    rule(['get'], API_GROUP, PLURALS[INSTANCE_KIND], [name]),
    rule(['create', 'get', 'list'], API_GROUP, PLURALS[SELF_CONFIG_KIND]),
    rule(['get'], '', 'secrets', [...watchedSecrets(name, spec), ...netbirdKey(spec)]),
  ];
  return [
    rule(['get', 'watch'], '', 'configmaps', [name + CONFIG_SUFFIX]),
    ...(spec.selfConfigure?.enabled ? toConfigureItself : []),
    ...(spec.tailscale?.enabled
      ? [rule(['get', 'update', 'patch'], '', 'secrets', [name + TAILSCALE_STATE_SUFFIX])]
      : []),
    ...(spec.security?.rbac?.additionalRules ?? []),
  ];
}

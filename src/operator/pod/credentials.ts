import type { InstanceSpec } from '../../../imports/openclaw';
import { orElse, textAt } from '../../data/values';
import { may, type RbacRule } from '../chart/permissions';
import { CONFIG_SUFFIX, createsRole, GATEWAY_TOKEN_SUFFIX, TAILSCALE_STATE_SUFFIX } from '../derived-names';
import { API_GROUP, INSTANCE_KIND, PLURALS, SELF_CONFIG_KIND } from '../kinds';
import type { Mesh } from '../releases/changes';
import { meshOf } from '../versions';

// The Secrets and the Role that the operator gives an instance's pod.

const named = (...names: (string | false | undefined)[]): string[] => names.filter((name): name is string => !!name);

/** The gateway's token, the Secrets of `envFrom`, and the key of the pod's mesh. */
function keySecrets(name: string, spec: InstanceSpec, mesh: Mesh | undefined): string[] {
  return named(
    orElse(spec.gateway?.existingSecret, name + GATEWAY_TOKEN_SUFFIX),
    ...(spec.envFrom ?? []).map(({ secretRef }) => secretRef?.name),
    mesh && textAt(spec, [mesh.field, mesh.secretField, 'name']),
  );
}

/** The pod restarts when the content of one of these changes. */
export function watchedSecrets(name: string, spec: InstanceSpec): string[] {
  const mesh = meshOf(spec);
  return keySecrets(name, spec, mesh?.isSecretWatched ? mesh : undefined);
}

/** The Secrets that reach the pod by a setting of the spec, and not by a variable or a volume of the user's own. */
export function secretsInSettings(name: string, spec: InstanceSpec): string[] {
  const { webTerminal, security } = spec;
  const login = webTerminal?.enabled && webTerminal.credential?.secretRef.name;
  return named(...keySecrets(name, spec, meshOf(spec)), login, security?.caBundle?.secretName);
}

/** The rules of the Role that the operator binds to the pod's account. */
export function roleRules(name: string, spec: InstanceSpec): RbacRule[] {
  if (!createsRole(spec)) return [];
  const toConfigureItself = [
    { ...may(['get'], API_GROUP, PLURALS[INSTANCE_KIND]), resourceNames: [name] },
    may(['create', 'get', 'list'], API_GROUP, PLURALS[SELF_CONFIG_KIND]),
    { ...may(['get'], '', 'secrets'), resourceNames: keySecrets(name, spec, meshOf(spec)) },
  ];
  const forTailscale = {
    ...may(['get', 'update', 'patch'], '', 'secrets'),
    resourceNames: [name + TAILSCALE_STATE_SUFFIX],
  };
  return [
    { ...may(['get', 'watch'], '', 'configmaps'), resourceNames: [name + CONFIG_SUFFIX] },
    ...(spec.selfConfigure?.enabled ? toConfigureItself : []),
    ...(spec.tailscale?.enabled ? [forTailscale] : []),
    ...(spec.security?.rbac?.additionalRules ?? []),
  ];
}

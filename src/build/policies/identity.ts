import type { ClusterConfig } from '../../../imports/config';
import { agentConfigIn, type FindObject } from '../../config/agent-config';
import type { ResolvedInstance } from '../../config/model';
import { formatPath } from '../../data/findings/place';
import type { Labels } from '../../kube/object';
import { isHostName } from '../../kube/schema/constraints';
import { platformOf, PLATFORMS, type IdentityFacts, type PlatformFacts } from '../../network/platforms';
import { tcp, type PolicyRule } from '../../network/policy';
import { serverPeers } from '../../network/servers';
import { HTTPS_PORT, modelsBelow, type Call, type Cause } from '../../operator/calls';
import { createsRole } from '../../operator/derived-names';
import { serviceAccountOf } from '../../operator/pod/pod';
import { instanceVariables } from './variables';

// The cloud identities that agents and backups are given, and the way to their tokens.

/**
 * Ends the source of each rule that opens a token endpoint. These are the only rules to a link-local address, beside
 * DNS, that nobody wrote as such.
 */
const FOR_IDENTITY = ', for its cloud identity';

/** A setting for which a pod asks a platform's token endpoint. */
export interface TokenUse extends Cause {
  readonly platform: PlatformFacts;
  readonly identity: IdentityFacts;
  /** False where a key that the render cannot see may be meant instead. Nothing is opened on that guess. */
  readonly isCertain: boolean;
}

/** Those of the agent's ServiceAccount. Undefined if it is made elsewhere. */
export function accountAnnotations({ name, namespace, spec }: ResolvedInstance, find: FindObject): Labels | undefined {
  const account = find('ServiceAccount', namespace, serviceAccountOf(name, spec))?.object;
  const { serviceAccountName, serviceAccountAnnotations } = spec.security?.rbac ?? {};
  if (!account && serviceAccountName && !createsRole(spec)) return undefined;
  return { ...account?.metadata.annotations, ...(createsRole(spec) && serviceAccountAnnotations) };
}

const causeAt = ({ origin }: ResolvedInstance, ...path: string[]): Cause => ({
  setting: formatPath(['spec', ...path]),
  place: origin('spec', ...path),
});

/** The setting that gives the agent its ServiceAccount's annotations. */
const accountCause = (instance: ResolvedInstance): Cause =>
  causeAt(
    instance,
    'security',
    'rbac',
    createsRole(instance.spec) ? 'serviceAccountAnnotations' : 'serviceAccountName',
  );

/** On whichever platform: by an annotation of its account, or by a model of that cloud for which it has no key. */
export function agentTokenUses(instance: ResolvedInstance, find: FindObject): TokenUse[] {
  const [annotations, config] = [accountAnnotations(instance, find), agentConfigIn(instance, find)];
  const models = modelsBelow(config?.value.agents, ['agents']);
  return PLATFORMS.flatMap((platform): TokenUse[] => {
    const { identity } = platform;
    if (!identity) return [];
    if (annotations?.[identity.annotation])
      return identity.host ? [] : [{ ...accountCause(instance), platform, identity, isCertain: true }];
    const [, path] = models.find(([model]) => identity.models?.test(model)) ?? [];
    if (!config || !path) return [];
    if (instanceVariables(instance, find).some(({ name }) => identity.keyVariables?.includes(name))) return [];
    const isCertain = !instance.spec.envFrom?.length;
    return [{ setting: config.nameOf(path), place: config.origin(...path), platform, identity, isCertain }];
  });
}

/** Backup Jobs have an account of their own only so that they can be a cloud identity. */
export function backupTokenUses(instance: ResolvedInstance, find: FindObject): TokenUse[] {
  const name = instance.spec.backup?.serviceAccountName;
  if (!name) return [];
  const annotations = find('ServiceAccount', instance.namespace, name)?.object.metadata.annotations;
  const cause = causeAt(instance, 'backup', 'serviceAccountName');
  const all = PLATFORMS.flatMap((platform) =>
    platform.identity ? { ...cause, platform, identity: platform.identity, isCertain: true } : [],
  );
  const annotated = all.filter(({ identity }) => annotations?.[identity.annotation]);
  return annotated.length > 0
    ? annotated.filter(({ identity }) => !identity.host)
    : all.filter(({ identity }) => identity.endpoints.length > 0);
}

/** The rules that open the token endpoint alone, if one of the uses is on the cluster's own platform. */
export function tokenRules(cluster: ClusterConfig, uses: readonly TokenUse[]): PolicyRule[] {
  const use = uses.find(({ platform, isCertain }) => isCertain && platform === platformOf(cluster));
  if (!use) return [];
  const cause = { source: use.setting + FOR_IDENTITY, origin: () => use.place };
  return use.identity.endpoints.map(({ servers, port }) => ({
    ...cause,
    peers: serverPeers(cluster, servers),
    ports: [tcp(port)],
  }));
}

/** Where the agent trades its account's token for the cloud's, on a platform that does so over HTTPS. */
export function tokenCalls(instance: ResolvedInstance, find: FindObject): Call[] {
  const { annotation = '', host } = platformOf(instance.cluster)?.identity ?? {};
  if (!host || !accountAnnotations(instance, find)?.[annotation]) return [];
  const [placeholder = '', name] = /\$(\w+)/.exec(host) ?? [];
  const value = instanceVariables(instance, find).find((variable) => variable.name === name)?.value;
  const hosts = [name === undefined ? host : host.replace(placeholder, () => value ?? placeholder)].filter(isHostName);
  const howToTell = name && `set ${name} in spec.env`;
  return [{ ...accountCause(instance), service: "its cloud's token service", hosts, port: HTTPS_PORT, howToTell }];
}

import { quote } from '../../data/findings/wording';
import { isDnsSubdomain } from '../names';
import { HOST_CONSTRAINTS } from './host-constraints';

/** A StatefulSet labels each pod with its name and an 11-character suffix, and a label holds 63. */
const MAX_INSTANCE_NAME_LENGTH = 52;

/** Helm's own limit. */
const MAX_RELEASE_NAME_LENGTH = 53;

function instanceName(name: string): string | undefined {
  if (name.length > MAX_INSTANCE_NAME_LENGTH) {
    return `has ${name.length} characters. Past ${MAX_INSTANCE_NAME_LENGTH}, the StatefulSet can never create its pod. Shorten it.`;
  }
  if (/^[a-z]([-a-z0-9]*[a-z0-9])?$/.test(name)) return undefined;
  return `is ${quote(name)}, which a Service cannot be named. Use lower-case letters, digits and dashes, with a letter first.`;
}

function releaseName(name: string): string | undefined {
  if (name.length <= MAX_RELEASE_NAME_LENGTH && isDnsSubdomain(name)) return undefined;
  return `is ${quote(name)}, which is not a release name. Use at most ${MAX_RELEASE_NAME_LENGTH} lower-case letters, digits, dashes and dots.`;
}

/** Never quoted back, since it may hold a password. */
function repositoryUrl(url: string): string | undefined {
  if (/^\w+:\/\/[^/@]*:[^/@]*@/.test(url))
    return 'holds a password, which would be committed. Give Argo CD a repository Secret instead.';
  return /^(\w+:\/\/|[\w.-]+@[\w.-]+:)[^\s*]+$/.test(url)
    ? undefined
    : 'is not a Git URL. Write https://HOST/PATH or git@HOST:PATH.';
}

function clusterComponent(component: {
  namespace?: string;
  podLabels?: object;
  cidr?: string;
  cidrs?: readonly string[];
}): string | undefined {
  if (component.namespace !== undefined) return undefined;
  if (component.podLabels) return 'has podLabels and no namespace. Say where those pods run.';
  return (component.cidr ?? component.cidrs?.[0])
    ? undefined
    : 'does not say where it is. Give it a namespace or a cidr.';
}

function destination({ server, name }: { server?: string; name?: string }): string | undefined {
  return (server === undefined) === (name === undefined) ? 'needs exactly one of server and name.' : undefined;
}

export const CONFIG_CONSTRAINTS = {
  instanceName,
  releaseName,
  repositoryUrl,
  clusterComponent,
  destination,
  ...HOST_CONSTRAINTS,
};

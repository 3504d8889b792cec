import { series } from '../data/findings/wording';
import { groupBy } from '../data/groups';
import { textAt } from '../data/values';
import type { Labels } from '../kube/object';
import { namespaceOf } from '../network/model';
import { labelsAt } from '../network/read-workloads';
import { idOf } from '../query/cluster';
import { perObject, perOwner, type Change, type ObjectChange } from './change';
import type { DraftEffect } from './effect';
import { endpointsOf, instanceEndpoints, isKept, type ExternalEndpoint } from './external-endpoints';
import type { PodOwner } from './pod-owner';

function podEndpoints(owner: PodOwner | undefined): ExternalEndpoint[] {
  const hostPorts = (owner?.pod.containers ?? [])
    .flatMap(({ ports = [] }) => ports)
    .flatMap(({ hostPort }) => (hostPort ? { by: 'Its node', address: `port ${hostPort}` } : []));
  return [...(owner?.instance ? instanceEndpoints(owner.instance.spec) : []), ...hostPorts];
}

const keyOf = ({ by, address }: ExternalEndpoint): string => `${by} ${address}`;

/** Nothing if a selector has only gained labels, since it then selects no pod that it did not. */
function otherPods(now: Labels = {}, earlier: Labels = {}): string {
  const labels = Object.entries(now).map(([key, value]) => `${key}=${value}`);
  const isNarrower =
    Object.keys(earlier).length > 0 && Object.entries(earlier).every(([key, value]) => now[key] === value);
  return isNarrower || labels.length === 0 ? '' : ` from the pods labelled ${labels.join(',')}`;
}

/** The endpoints that are new, and those that have lost a guard or lead to other pods. */
function widenings(now: readonly ExternalEndpoint[], earlier: readonly ExternalEndpoint[]): string[] {
  const known = new Map(earlier.map((endpoint) => [keyOf(endpoint), endpoint]));
  const changes = now.flatMap((endpoint) => {
    const { by, address } = endpoint;
    const [guards, former] = [[...new Set(endpoint.guards)], known.get(keyOf(endpoint))];
    if (!former) return { by, address, ending: guards.length > 0 ? `, with ${series(guards, 'and')}` : '' };
    const lost = [...new Set(former.guards)].filter((guard) => !isKept(guard, guards));
    const takesHttp = former.forcesHttps && !endpoint.forcesHttps && !lost.includes('TLS');
    const ending =
      otherPods(endpoint.selector, former.selector) +
      (takesHttp ? ' over plain HTTP' : '') +
      (lost.length > 0 ? ` without ${series(lost, 'or')}` : '');
    return ending === '' ? [] : { by, address, ending };
  });
  return [...groupBy(changes, ({ by, ending }) => by + ending).values()].flatMap((group) => {
    const addresses = series([...new Set(group.map(({ address }) => address))], 'and');
    return group.slice(0, 1).map(({ by, ending }) => `${by} now serves ${addresses}${ending}.`);
  });
}

/** Where a Service now leads, if that is somewhere new. */
function newTarget({ object, earlier }: ObjectChange): string {
  const [was, is] = [earlier, object].map((each) => textAt(each, ['spec', 'externalName']));
  if (is !== undefined) return is === was ? '' : ` from ${is}`;
  return otherPods(labelsAt(object, ['spec', 'selector']), labelsAt(earlier, ['spec', 'selector']));
}

/** An Ingress or a route that is itself unchanged serves whatever its Service selects. */
function throughServices({ after, objects }: Change): DraftEffect[] {
  const targets = new Map(
    objects
      .filter(({ object, earlier }) => earlier && object.kind === 'Service')
      .map((change) => [idOf(change.object), newTarget(change)] as const)
      .filter(([, target]) => target !== ''),
  );
  return (targets.size > 0 ? after.objects : []).flatMap((object) =>
    endpointsOf(object).flatMap(({ by, address, service = '' }) => {
      const target = targets.get(`${namespaceOf(object)}/${service}`);
      return target === undefined ? [] : { about: object, message: `${by} now serves ${address}${target}.` };
    }),
  );
}

export const exposureEffects = (change: Change): DraftEffect[] => [
  ...perOwner(change, ({ owner, earlier }) => widenings(podEndpoints(owner), podEndpoints(earlier))),
  ...perObject(change, ({ object, earlier }) => widenings(endpointsOf(object), earlier ? endpointsOf(earlier) : [])),
  ...throughServices(change),
];

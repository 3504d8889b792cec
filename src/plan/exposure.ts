import { series } from '../data/findings/wording';
import { groupBy } from '../data/groups';
import { listAt, textAt, valueAt } from '../data/values';
import type { Labels } from '../kube/object';
import { namespaceOf } from '../network/model';
import { labelsAt } from '../network/read-workloads';
import type { Change, ObjectChange } from './change';
import { remarksOn, type Remark } from './effect';
import { entrancesOf, instanceEntrances, isKept, type Entrance } from './entrances';
import { containersOf, type PodOwner } from './pod-owner';
import { idOf } from './state';

function podEntrances(owner: PodOwner | undefined): Entrance[] {
  const hostPorts = [...containersOf(owner).values()]
    .flatMap((container) => listAt(container, ['ports']).map((port) => valueAt(port, ['hostPort'])))
    .flatMap((port) => (typeof port === 'number' && port > 0 ? { by: 'Its node', address: `port ${port}` } : []));
  return [...(owner?.instance ? instanceEntrances(owner.instance.spec) : []), ...hostPorts];
}

const keyOf = ({ by, address }: Entrance): string => `${by} ${address}`;

/** Nothing if a selector has only gained labels, since it then selects no pod that it did not. */
function otherPods(now: Labels = {}, earlier: Labels = {}): string {
  const labels = Object.entries(now).map(([key, value]) => `${key}=${value}`);
  const isNarrower =
    Object.keys(earlier).length > 0 && Object.entries(earlier).every(([key, value]) => now[key] === value);
  return isNarrower || labels.length === 0 ? '' : ` from the pods labelled ${labels.join(',')}`;
}

/** The entrances that are new, and those that have lost a guard or lead to other pods. */
function widenings(now: readonly Entrance[], earlier: readonly Entrance[]): string[] {
  const known = new Map(earlier.map((entrance) => [keyOf(entrance), entrance]));
  const changes = now.flatMap((entrance) => {
    const { by, address } = entrance;
    const [guards, former] = [[...new Set(entrance.guards)], known.get(keyOf(entrance))];
    if (!former) return { by, address, ending: guards.length > 0 ? `, with ${series(guards, 'and')}` : '' };
    const lost = [...new Set(former.guards)].filter((guard) => !isKept(guard, guards));
    const takesHttp = former.forcesHttps && !entrance.forcesHttps && !lost.includes('TLS');
    const ending =
      otherPods(entrance.selector, former.selector) +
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
function throughServices({ after, objects }: Change): Remark[] {
  const targets = new Map(
    objects
      .filter(({ object, earlier }) => earlier && object.kind === 'Service')
      .map((change) => [idOf(change.object), newTarget(change)] as const)
      .filter(([, target]) => target !== ''),
  );
  return (targets.size > 0 ? after.objects : []).flatMap((object) =>
    entrancesOf(object).flatMap(({ by, address, service = '' }) => {
      const target = targets.get(`${namespaceOf(object)}/${service}`);
      return target === undefined ? [] : { object: idOf(object), message: `${by} now serves ${address}${target}.` };
    }),
  );
}

export function exposureEffects(change: Change): Remark[] {
  const { owners, objects } = change;
  return [
    ...owners.flatMap(({ owner, earlier }) =>
      remarksOn(owner.id, widenings(podEntrances(owner), podEntrances(earlier))),
    ),
    ...objects.flatMap(({ object, earlier }) =>
      remarksOn(idOf(object), widenings(entrancesOf(object), earlier ? entrancesOf(earlier) : [])),
    ),
    ...throughServices(change),
  ];
}

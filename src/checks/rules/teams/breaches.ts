import type { ConnectionEnd, Guardrail } from '../../../../imports/config';
import type { ResolvedInstance } from '../../../config/model';
import type { Place } from '../../../data/findings/place';
import { oncePer } from '../../../data/memoize';
import { textAt } from '../../../data/values';
import { isRange } from '../../../network/model';
import { isPortRole, rolePort } from '../../../operator/pods';
import { answerTo } from '../../../query/answer';
import { connectionText, reasonText } from '../../../query/answer-text';
import { resolveStrictly } from '../../../query/question';
import { compileCel } from '../../cel';
import type { CheckContext } from '../../context';
import { storedObject } from '../../stored-object';
import { blindSpot } from './blind-spots';
import { fieldsReadBy } from './unknown-fields';

/** How one instance breaks a guardrail. With no place, the fault is the guardrail's own. */
export interface Breach {
  readonly fault: string;
  readonly place?: Place;
}

/** These hold for any policy on any cluster, and no change to an instance lifts them. */
const UNAVOIDABLE_CAVEATS: readonly string[] = ['sctp', 'self', 'host-network'];

const MAX_RULES_TO_NAME = 2;

/** In `expect`, a namespace is one pod with no labels. A guardrail is about every pod there. */
function everyPodOf(end: ConnectionEnd): ConnectionEnd {
  if (typeof end !== 'object' || !('namespace' in end)) return end;
  const { namespace, ...labels } = end;
  return { namespaces: [namespace], ...labels };
}

function deniedBreach({ deny }: Guardrail, instance: ResolvedInstance, context: CheckContext): Breach | undefined {
  const other = deny?.to ?? deny?.from;
  if (!deny || !other || textAt(other, ['instance']) === instance.id) return undefined;
  const { to, port } = deny;
  if (!to && typeof port === 'string' && isPortRole(port) && !rolePort(instance.spec, port)) return undefined;
  const [own, peer] = [{ instance: instance.id }, everyPodOf(other)];
  const asked = { network: context.network, environment: context.environment };
  const question = resolveStrictly(asked, to ? { from: own, to: peer, port } : { from: peer, to: own, port });
  if (question instanceof Error) return { fault: `It cannot be decided. ${question.message}` };
  const answer = answerTo(asked, question);
  const place = instance.origin('name');
  const direction = to ? 'egress' : 'ingress';
  if (answer.extent === 'none') {
    const doubt =
      answer.caveats.find(({ kind }) => !UNAVOIDABLE_CAVEATS.includes(kind))?.message ??
      blindSpot(context.network, context.workloadOf(instance), direction, question.destination.ends.some(isRange));
    return doubt === undefined
      ? undefined
      : { place, fault: `It cannot be decided whether ${connectionText(answer)} is denied. ${doubt}` };
  }
  const side = answer.sides.find((each) => each.subject === instance.id && each.direction === direction);
  const rules = side?.allowedBy.slice(0, MAX_RULES_TO_NAME).map(reasonText) ?? [];
  const cause = rules.length > 0 ? `by ${rules.join('; ')}` : 'since no policy isolates the instance';
  return { place, fault: `${connectionText(answer)} is ${answer.extent === 'all' ? '' : 'partly '}allowed, ${cause}.` };
}

const predicateOf = oncePer(({ require = '' }: Guardrail) => compileCel(require, 'object'));

const instanceObjects = oncePer(
  ({ objects }: CheckContext) =>
    new Map(objects.filter(({ role }) => role === 'instance').map(({ instance, object }) => [instance?.id, object])),
);

/** What is wrong with `require` for any instance. */
export function expressionFault(guardrail: Guardrail): string | undefined {
  const predicate = guardrail.require === undefined ? undefined : predicateOf(guardrail);
  return typeof predicate === 'object' ? predicate.fault : undefined;
}

function requiredBreach(guardrail: Guardrail, instance: ResolvedInstance, context: CheckContext): Breach | undefined {
  const { require } = guardrail;
  const [predicate, object] = [
    require !== undefined && predicateOf(guardrail),
    instanceObjects(context).get(instance.id),
  ];
  if (typeof predicate !== 'function' || !object) return undefined;
  const result = predicate(storedObject(object, instance.operator));
  if (result === true) return undefined;
  // The first field that the expression reads is the likeliest one to change.
  const [field] = fieldsReadBy(require ?? '');
  const fault =
    result === false
      ? `It requires ${require ?? ''}, which is false.`
      : `It cannot be decided whether ${require ?? ''}: ${result.fault}.`;
  return { fault, place: instance.origin(...(field ?? ['name'])) };
}

export function breachesOf(guardrail: Guardrail, instance: ResolvedInstance, context: CheckContext): Breach[] {
  return [deniedBreach, requiredBreach].flatMap((breach) => breach(guardrail, instance, context) ?? []);
}

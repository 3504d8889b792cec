import type { ResolvedInstance } from '../../../config/model';
import type { CheckContext } from '../../context';

const indexes = new WeakMap<CheckContext, ReadonlyMap<string, ResolvedInstance>>();

export function instanceNamed(
  context: CheckContext,
  namespace: string | undefined,
  name: string,
): ResolvedInstance | undefined {
  const index = indexes.get(context) ?? new Map(context.environment.instances.map((each) => [each.id, each]));
  indexes.set(context, index);
  return index.get(`${namespace ?? ''}/${name}`);
}

import type { ClusterDefaultsSpec } from '../../imports/openclaw';
import type { Located } from '../config/model';
import { within } from '../findings/place';
import { CLUSTER_DEFAULTS_KIND, CLUSTER_DEFAULTS_NAME } from '../openclaw/kinds';
import type { CheckContext } from './context';

const found = new WeakMap<CheckContext, Located<ClusterDefaultsSpec> | undefined>();

/** The defaults that the operator will read, whether they come from `clusterDefaults`, `include` or a construct. */
export function clusterDefaultsOf(context: CheckContext): Located<ClusterDefaultsSpec> | undefined {
  if (!found.has(context)) {
    const rendered = context.objects.find(
      ({ object }) => object.kind === CLUSTER_DEFAULTS_KIND && object.metadata.name === CLUSTER_DEFAULTS_NAME,
    );
    found.set(context, rendered && { value: rendered.object.spec ?? {}, origin: within(rendered.origin, 'spec') });
  }
  return found.get(context);
}

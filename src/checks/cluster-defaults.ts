import type { ClusterDefaultsSpec } from '../../imports/openclaw';
import { within, type Located } from '../data/findings/place';
import { oncePer } from '../data/memoize';
import { CLUSTER_DEFAULTS_KIND, CLUSTER_DEFAULTS_NAME } from '../operator/kinds';
import type { CheckContext } from './context';

/** The defaults that the operator will read, whether they come from `clusterDefaults`, `include` or a construct. */
export const clusterDefaultsOf = oncePer(({ objects }: CheckContext): Located<ClusterDefaultsSpec> | undefined => {
  const rendered = objects.find(
    ({ object }) => object.kind === CLUSTER_DEFAULTS_KIND && object.metadata.name === CLUSTER_DEFAULTS_NAME,
  );
  return rendered && { value: rendered.object.spec ?? {}, origin: within(rendered.origin, 'spec') };
});

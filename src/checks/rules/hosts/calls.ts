import { instanceCalls } from '../../../build/policies/hosts/needed';
import type { ResolvedInstance } from '../../../config/model';
import { oncePer } from '../../../data/memoize';
import type { Call } from '../../../operator/calls/call';
import { CLUSTER_DEFAULTS_KIND } from '../../../operator/kinds';
import type { CheckContext } from '../../context';
import { includedObject } from '../../included';

const callsIn = oncePer((context: CheckContext) => {
  const defaults = context.objects.filter(({ object }) => object.kind === CLUSTER_DEFAULTS_KIND);
  return oncePer((instance: ResolvedInstance) =>
    instanceCalls(instance, (kind, namespace, name) =>
      kind === CLUSTER_DEFAULTS_KIND
        ? defaults.find(({ object }) => object.metadata.name === name)
        : includedObject(context, kind, namespace, name),
    ),
  );
});

/** What an instance's settings call, as `needed` sees it. */
export const callsMadeBy = (instance: ResolvedInstance, context: CheckContext): readonly Call[] =>
  callsIn(context)(instance);

export const inCaseOfFailure = ({ otherwise }: Call): string => (otherwise === undefined ? '' : `, so ${otherwise}`);

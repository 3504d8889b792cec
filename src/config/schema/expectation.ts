import { flag, formatted, object } from '../../kube/schema/build';
import { branchesOf, type Schema } from '../../kube/schema/schema';
import { peer, port } from './peers';

export const connectionEnd: Schema = {
  ...peer,
  typeName: 'ConnectionEnd',
  description:
    'One end of a connection: any peer, or a workload. Text may also be what `reach` takes: NS/NAME, NS, NS:key=value or an address.',
  anyOf: [
    { type: 'string' },
    ...branchesOf(peer).filter(({ type }) => type === 'object'),
    object(
      'A workload.',
      { workload: formatted('The workload, as NAMESPACE/NAME.', 'namespacedName') },
      { required: ['workload'] },
    ),
  ],
};

export const expectation = object(
  'A connection that must be allowed, or must not be.',
  { from: connectionEnd, to: connectionEnd, port, allowed: flag('Whether it must be allowed.') },
  { typeName: 'Expectation', required: ['from', 'to', 'port', 'allowed'] },
);

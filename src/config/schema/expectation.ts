import { flag, formatted, object } from '../../schema/build';
import type { Schema } from '../../schema/schema';
import { cidrPeer, instancePeer, namespacePeer, namespaceSetPeers, podLabels, port } from './peers';

const end: Schema = {
  typeName: 'ConnectionEnd',
  description:
    'One end of a connection. Text is `anywhere`, a name from `cluster`, or what `reach` takes: NS/NAME, NS, NS:key=value or an address.',
  anyOf: [
    { type: 'string' },
    instancePeer,
    namespacePeer,
    ...namespaceSetPeers,
    object('Pods in the namespace of the other end.', { podLabels }, { required: ['podLabels'] }),
    object(
      'A workload.',
      { workload: formatted('The workload, as NAMESPACE/NAME.', 'namespacedName') },
      { required: ['workload'] },
    ),
    cidrPeer,
  ],
};

export const expectation = object(
  'A connection that must be allowed, or must not be.',
  { from: end, to: end, port, allowed: flag('Whether it must be allowed.') },
  { typeName: 'Expectation', required: ['from', 'to', 'port', 'allowed'] },
);

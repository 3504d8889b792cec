import * as k8s from '../../../imports/k8s-schemas';
import { keyedBy, list, object } from '../../kube/schema/build';
import { agentImage, environmentVariables, registry, runtimeDeps } from './containers';
import { observedGeneration } from './instance-status';

export const clusterDefaultsSpec = object(
  'Values that the operator gives to every instance that leaves them out.',
  {
    registry,
    image: agentImage,
    env: environmentVariables("Environment variables. An instance's own of the same name wins."),
    runtimeDeps,
  },
  { typeName: 'ClusterDefaultsSpec' },
);

export const clusterDefaultsStatus = object('What the operator last saw.', {
  conditions: list('Conditions.', k8s.Condition, keyedBy('type')),
  observedGeneration,
});

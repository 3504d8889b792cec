import * as k8s from '../../../imports/k8s-schemas';
import { choice, freeForm, keyedBy, list, map, object, text, textList } from '../../kube/schema/build';
import { agentImage, environmentVariables, registry, runtimeDeps } from './containers';
import { observedGeneration, timestamp } from './instance-status';

// The operator's two small kinds: OpenClawClusterDefaults and OpenClawSelfConfig.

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

const AT_MOST_TEN = { maxItems: 10 };

const variable = object(
  'One variable.',
  { name: text('Its name.', { minLength: 1 }), value: text('Its value.') },
  { required: ['name', 'value'] },
);

export const selfConfigSpec = object(
  "An agent's request to change its own instance.",
  {
    instanceRef: text('The instance to change.', { minLength: 1 }),
    addSkills: textList('Skills to add.', undefined, AT_MOST_TEN),
    removeSkills: textList('Skills to remove.', undefined, AT_MOST_TEN),
    configPatch: freeForm("Merged into the agent's configuration."),
    addWorkspaceFiles: map('Files to add, by path.', { type: 'string', variables: 'literal' }, { maxProperties: 10 }),
    removeWorkspaceFiles: textList('Files to remove.', undefined, AT_MOST_TEN),
    addEnvVars: list('Environment variables to set.', variable, AT_MOST_TEN),
    removeEnvVars: textList('Environment variables to remove.', undefined, AT_MOST_TEN),
  },
  { required: ['instanceRef'] },
);

export const selfConfigStatus = object('What became of the request.', {
  phase: choice('The outcome.', ['Pending', 'Applied', 'Failed', 'Denied']),
  message: text('The reason for it.'),
  completionTime: timestamp('When it was decided.'),
});

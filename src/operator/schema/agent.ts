import {
  choice,
  DISTINCT,
  flag,
  formatted,
  freeForm,
  list,
  map,
  object,
  text,
  textList,
} from '../../kube/schema/build';

export const config = object("The agent's own configuration, openclaw.json.", {
  raw: freeForm('The configuration itself. Name a secret as ${NAME}, which the agent reads from its environment.'),
  configMapRef: object(
    'A ConfigMap that holds the configuration.',
    {
      name: formatted("The ConfigMap's name.", 'objectName'),
      key: text('The key that holds it.', { default: 'openclaw.json' }),
    },
    { required: ['name'] },
  ),
  format: choice("The syntax of the ConfigMap's text.", ['json', 'json5'], 'json'),
  mergeMode: choice("Whether a start replaces the agent's own changes.", ['overwrite', 'merge'], 'overwrite'),
  forcePaths: textList('Dotted paths that are replaced even under merge.', undefined, { maxItems: 20, ...DISTINCT }),
});

export const skills = textList('Skills to install.', undefined, { maxItems: 20, ...DISTINCT });

const seedFields = {
  initialFiles: map('Files to create, by path.', { type: 'string', variables: 'literal' }, { maxProperties: 50 }),
  initialDirectories: textList('Folders to create.', undefined, { maxItems: 20 }),
  configMapRef: object(
    'A ConfigMap whose keys become files.',
    { name: formatted("The ConfigMap's name.", 'objectName', { minLength: 1 }) },
    { required: ['name'] },
  ),
};

const additionalWorkspace = object(
  'One more workspace.',
  {
    name: text("The workspace's name.", { minLength: 1, maxLength: 63, pattern: '^[a-z0-9]+(-[a-z0-9]+)*$' }),
    ...seedFields,
    skills,
  },
  { required: ['name'] },
);

export const workspace = object("What the agent's workspace starts with.", {
  ...seedFields,
  bootstrap: object('The first-run guide.', { enabled: flag('Put the guide in the workspace.', true) }),
  additionalWorkspaces: list('Workspaces for further agents in the pod.', additionalWorkspace, { maxItems: 10 }),
});

export const selfConfigure = object('Lets the agent change its own instance.', {
  enabled: flag("Accept the agent's OpenClawSelfConfig requests.", false),
  allowedActions: list(
    'What the agent may change.',
    { type: 'string', enum: ['skills', 'config', 'workspaceFiles', 'envVars'] },
    { maxItems: 4 },
  ),
});

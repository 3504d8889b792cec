import { instanceRule } from '../../rule';

export const workspaceName = instanceRule({
  id: 'workspace-name',
  severity: 'error',
  description: 'Two additional workspaces have one name, and so one folder.',
  check({ spec }, flag) {
    spec.workspace?.additionalWorkspaces?.forEach(({ name }, index, all) => {
      if (all.findIndex((other) => other.name === name) === index) return;
      flag(
        ['spec', 'workspace', 'additionalWorkspaces', index, 'name'],
        `spec.workspace.additionalWorkspaces has ${name} twice, and both would fill one folder. Rename one, or merge them.`,
      );
    });
  },
});

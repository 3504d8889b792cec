import * as k8s from '../../../../imports/k8s-schemas';
import { choice, described, flag, list, object, text, textList } from '../../../kube/schema/build';
import { INSTANCE_KIND } from '../../kinds';
import { resources, sidecarImage } from '../../schema/containers';
import type { AddedFields } from '../changes';

const metricsIngress = object(
  'Who may reach the metrics port. The application allowlists do not grant it.',
  {
    from: choice(
      "The instance's namespace, the peers listed here and nobody else, or nobody.",
      ['SameNamespace', 'AllowedPeers', 'None'],
      'SameNamespace',
    ),
    allowedNamespaces: textList('Namespaces to admit, under AllowedPeers.', 'namespace'),
    allowedCIDRs: textList('Address ranges to admit, under AllowedPeers.', 'cidr'),
    podSelector: described(
      'Narrows allowedNamespaces to these pods. It does not narrow the ranges.',
      k8s.LabelSelector,
    ),
  },
  { typeName: 'MetricsIngress', warnIfBlank: ['from', 'podSelector'] },
);

const netbird = object('Access to the agent over a NetBird network.', {
  enabled: flag('Run NetBird.', false),
  image: sidecarImage('docker.io/netbirdio/netbird', 'latest'),
  resources,
  hostname: text("The peer's name. The instance's, if left out."),
  managementURL: text("A management server of your own. NetBird's hosted one, if left out."),
  setupKeySecretRef: described(
    'The Secret that holds the setup key. Each new pod enrols again, so the key must be reusable.',
    k8s.LocalObjectReference,
  ),
  setupKeySecretKey: text('The key in that Secret.', { default: 'setupkey' }),
});

const UPDATE_POLICIES = ['CreateOnly', 'Replace'];
const FILE_UPDATE_POLICY = 'Whether a seeded file is written once, or again at each start after its source changed.';

const managedFiles = list(
  'Seeded files that have an update policy of their own.',
  object(
    'One file.',
    {
      path: text('Its path in the workspace.', { minLength: 1, maxLength: 253, pattern: '^[^/].*$' }),
      updatePolicy: choice('Whether it follows its source.', UPDATE_POLICIES, 'Replace'),
    },
    { required: ['path'] },
  ),
  { maxItems: 50 },
);

export const spec: AddedFields = {
  [INSTANCE_KIND]: [
    {
      path: ['networking', 'metricsIngress'],
      schema: metricsIngress,
      policyFeature: 'metricsIngress',
      isPolicyOnly: true,
    },
    { path: ['netbird'], schema: netbird, policyFeature: 'netbird' },
    { path: ['workspace', 'fileUpdatePolicy'], schema: choice(FILE_UPDATE_POLICY, UPDATE_POLICIES, 'CreateOnly') },
    { path: ['workspace', 'managedFiles'], schema: managedFiles },
    {
      path: ['workspace', 'additionalWorkspaces', 'fileUpdatePolicy'],
      schema: choice(`${FILE_UPDATE_POLICY} The main workspace's, if left out.`, UPDATE_POLICIES),
    },
    { path: ['workspace', 'additionalWorkspaces', 'managedFiles'], schema: managedFiles },
  ],
};

const workspaceFile = object(
  'One file.',
  {
    path: text('Its path in the workspace.'),
    workspace: text('The additional workspace that holds it.'),
    updatePolicy: choice('The policy in force.', UPDATE_POLICIES),
    sourceHash: text('A hash of its source.'),
  },
  { required: ['path', 'updatePolicy'] },
);

export const status: AddedFields = {
  [INSTANCE_KIND]: [
    { path: ['managedResources', 'serviceMonitor'], schema: text("The object's name.") },
    { path: ['managedResources', 'workspaceFiles'], schema: list('Files that the operator seeds.', workspaceFile) },
  ],
};

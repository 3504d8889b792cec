import type { SecurityContext } from '../../../imports/k8s';
import * as k8s from '../../../imports/k8s-schemas';
import {
  annotations,
  choice,
  described,
  flag,
  formatted,
  int64,
  list,
  object,
  text,
  textList,
} from '../../kube/schema/build';
import { needs, partial, RELATIVE_PATH, USER_ID } from '../../kube/schema/pod/build';
import { checkEscalation } from '../../kube/schema/pod/container';
import type { Schema } from '../../kube/schema/schema';
import { createsRole } from '../derived-names';
import { copiedInto, inPod } from './copied';

const networkPolicy = object(
  "The instance's base NetworkPolicy.",
  {
    enabled: flag('Isolate the pods with a base policy.', true),
    allowedIngressNamespaces: textList('Namespaces whose pods may reach the application ports.', 'namespace'),
    allowedIngressCIDRs: textList('Address ranges that may reach the application ports.', 'cidr'),
    allowedEgressCIDRs: textList('Address ranges that the pods may reach, on every port.', 'cidr'),
    allowDNS: flag('Let the pods look up names.', true),
    additionalEgress: list('Further egress rules, as Kubernetes writes them.', k8s.NetworkPolicyEgressRule),
  },
  {
    warnIfBlank: ['allowDNS', 'allowSameNamespaceIngress'],
    nonFields: {
      allowedEgressNamespaces:
        'No release has it. Add a supplemental policy with egress to {namespace: NAME} and the ports it needs.',
      additionalIngress: 'No release has it. Add a supplemental policy with an ingress rule.',
    },
  },
);

const rbacRule = object(
  'One rule of the Role.',
  { apiGroups: textList('API groups.'), resources: textList('Resources.'), verbs: textList('Verbs.') },
  { required: ['apiGroups', 'resources', 'verbs'] },
);

const POD_ID: Schema = { default: 1000, ...inPod(USER_ID) };

/** The operator turns escalation off unless the spec turns it on. */
const agentContext = partial<SecurityContext>({ runAsUser: USER_ID }, (context, report) =>
  checkEscalation({ allowPrivilegeEscalation: false, ...context }, report),
);

export const security = object("The pods' identity, privileges and network access.", {
  networkPolicy,
  podSecurityContext: object('Settings for the whole pod.', {
    runAsUser: int64('User ID.', POD_ID),
    runAsGroup: int64('Group ID.', POD_ID),
    runAsNonRoot: flag('Refuse to start as root.', true),
    fsGroup: int64('Group that owns the volumes.', POD_ID),
    fsGroupChangePolicy: choice("When the volumes' ownership is rewritten.", ['OnRootMismatch', 'Always']),
  }),
  containerSecurityContext: object(
    "Settings for the agent's container.",
    {
      allowPrivilegeEscalation: flag('Let a process gain privileges.', false),
      readOnlyRootFilesystem: flag('Mount the root file system read-only.', true),
      capabilities: described('Linux capabilities to add or drop.', k8s.Capabilities),
      runAsNonRoot: flag('Refuse to start as root.'),
      runAsUser: int64('User ID.'),
    },
    inPod(agentContext),
  ),
  rbac: object("The pods' ServiceAccount and Role.", {
    createServiceAccount: flag('Create a ServiceAccount, Role and RoleBinding.', true),
    serviceAccountName: formatted('An existing ServiceAccount to run as.', 'objectName'),
    serviceAccountAnnotations: annotations('Annotations for the created ServiceAccount.'),
    additionalRules: list(
      'Further rules for the created Role.',
      rbacRule,
      copiedInto('Role', { items: needs('apiGroups', 'resources', 'verbs') }, createsRole),
    ),
  }),
  caBundle: object('Extra certificate authorities to trust, from a ConfigMap or a Secret.', {
    configMapName: formatted('The ConfigMap that holds the bundle.', 'objectName'),
    secretName: formatted('The Secret that holds the bundle.', 'objectName'),
    key: text('The key that holds the bundle.', { default: 'ca-bundle.crt', ...inPod(RELATIVE_PATH) }),
  }),
});

import type { SecurityContext } from '../../../imports/k8s';
import * as k8s from '../../../imports/k8s-schemas';
import type { InstanceSpec } from '../../../imports/openclaw';
import { parseAddress } from '../../kube/cidr';
import { isDnsSubdomain } from '../../kube/names';
import {
  annotations,
  choice,
  described,
  flag,
  formatted,
  int32,
  int64,
  list,
  object,
  portNumber,
  text,
  textList,
} from '../../kube/schema/build';
import { needs, NOT_BLANK, partial, RELATIVE_PATH, textThatIs, USER_ID } from '../../kube/schema/partial';
import { checkEscalation } from '../../kube/schema/pod';
import type { Schema } from '../../kube/schema/schema';
import { createsRole } from '../derived-names';
import { copiedInto, inPod } from './shared-fields';

const servicePort = object(
  'One port of the Service.',
  {
    name: formatted("The port's name.", 'dnsLabel', { minLength: 1 }),
    port: portNumber('The port that the Service listens on.'),
    targetPort: portNumber('The pod port behind it. The same number, if left out.'),
    protocol: choice('The protocol.', ['TCP', 'UDP', 'SCTP'], 'TCP'),
  },
  { required: ['name', 'port'] },
);

const ingressPath = object('One path.', {
  path: text('The URL path.', { default: '/' }),
  pathType: choice('How the path is matched.', ['Prefix', 'Exact', 'ImplementationSpecific'], 'Prefix'),
  port: portNumber("The Service port to send to. The gateway's, if left out."),
});

const CLASS_ANNOTATION = 'kubernetes.io/ingress.class';
const UNCLEAN_PATH = /\/(\/|\.\.?(\/|$))|%2f/i;

const validPath = partial<{ path?: string; pathType?: string }>(
  { path: textThatIs('a path that starts with a slash', /^\//) },
  ({ path = '', pathType }, report) => {
    if (pathType !== 'ImplementationSpecific' && UNCLEAN_PATH.test(path))
      report(
        ['path'],
        'has //, a part that is . or .., or %2f. Write it plainly, or use pathType: ImplementationSpecific.',
      );
  },
);

const validHost = partial({
  host: textThatIs('a host name, and not an address', (host) => !parseAddress(host)),
  paths: { items: validPath },
});

const validIngress = partial<NonNullable<NonNullable<InstanceSpec['networking']>['ingress']>>(
  { className: NOT_BLANK, hosts: { items: validHost }, tls: { items: partial({ hosts: { items: NOT_BLANK } }) } },
  ({ className, annotations: written }, report) => {
    if (className && (written?.[CLASS_ANNOTATION] ?? className) !== className)
      report(['annotations', CLASS_ANNOTATION], 'names another class than className does. Remove it.');
  },
);

const ingress = object(
  'An Ingress in front of the Service.',
  {
    enabled: flag('Create the Ingress.', false),
    className: formatted('The IngressClass.', 'objectName'),
    annotations: annotations('Annotations for the Ingress.'),
    hosts: list(
      'Hosts to serve.',
      object(
        'One host.',
        { host: formatted('The host name.', 'hostname'), paths: list('Paths to serve.', ingressPath) },
        { required: ['host'] },
      ),
    ),
    tls: list(
      'Certificates.',
      object('One certificate.', {
        hosts: textList('Hosts that it covers.', 'hostname'),
        secretName: formatted('The Secret that holds it.', 'objectName'),
      }),
    ),
    security: object(
      'Protections that the ingress controller applies.',
      {
        forceHTTPS: flag('Redirect HTTP to HTTPS.', true),
        enableHSTS: flag('Send the Strict-Transport-Security header.', true),
        rateLimiting: object('A cap on requests.', {
          enabled: flag('Apply the cap.', true),
          requestsPerSecond: int32('Requests a second.', { default: 10 }),
        }),
        basicAuth: object(
          'HTTP basic authentication.',
          {
            enabled: flag('Ask for a password.', false),
            existingSecret: formatted(
              'A Secret with an htpasswd file, in place of a generated password.',
              'objectName',
            ),
            username: text('The user name.', { default: 'openclaw', maxLength: 64 }),
            realm: text('The realm that browsers show.', { default: 'OpenClaw' }),
          },
          { unsafeIfBlank: ['enabled'] },
        ),
      },
      { unsafeIfBlank: ['basicAuth', 'rateLimiting'] },
    ),
  },
  { unsafeIfBlank: ['security'] },
);

const validParentRef = partial({
  namespace: NOT_BLANK,
  sectionName: { ...NOT_BLANK, ...textThatIs("a listener's name", isDnsSubdomain) },
});

const parentRef = object(
  'One Gateway.',
  {
    name: formatted("The Gateway's name.", 'objectName', { minLength: 1 }),
    namespace: formatted("The Gateway's namespace. The instance's, if left out.", 'optionalDnsLabel'),
    sectionName: text('One listener of the Gateway.'),
  },
  { required: ['name'] },
);

export const networking = object('How clients reach the agent.', {
  service: object("The instance's Service.", {
    type: choice('The type of Service.', ['ClusterIP', 'LoadBalancer', 'NodePort'], 'ClusterIP'),
    annotations: annotations('Annotations for the Service.'),
    ports: list('Ports that replace the usual ones, in the Service and in the policy.', servicePort, { maxItems: 20 }),
  }),
  ingress: { ...ingress, ...copiedInto('Ingress', validIngress) },
  httpRoute: object('A Gateway API HTTPRoute in front of the Service.', {
    enabled: flag('Create the HTTPRoute.', false),
    parentRefs: list('Gateways to attach to.', parentRef, copiedInto('HTTPRoute', { items: validParentRef })),
    hostnames: textList('Hosts to serve.', 'hostname', copiedInto('HTTPRoute', { items: NOT_BLANK })),
    annotations: annotations('Annotations for the HTTPRoute.'),
    port: portNumber("The Service port to send to. The gateway's, if left out."),
  }),
});

export const gateway = object("The agent's gateway.", {
  enabled: flag('Put a proxy sidecar in front of the gateway and the canvas. This moves their pod ports.', true),
  existingSecret: formatted('A Secret with the gateway token, in place of a generated one.', 'objectName'),
  controlUiOrigins: textList('Further origins that may load the control UI.', undefined, { maxItems: 20 }),
});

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
    unsafeIfBlank: ['allowDNS', 'allowSameNamespaceIngress'],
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

export const security = object(
  "The pods' identity, privileges and network access.",
  {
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
  },
  { unsafeIfBlank: ['networkPolicy'] },
);

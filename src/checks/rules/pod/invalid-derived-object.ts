import type { InstanceSpec } from '../../../../imports/openclaw';
import { formatPath } from '../../../data/findings/place';
import { parseAddress } from '../../../kube/cidr';
import { isDnsSubdomain } from '../../../kube/names';
import { amountOf } from '../../../kube/schema/formats';
import { createsRole, makesBrowserClaim } from '../../../operator/derived-names';
import { instanceRule } from '../../rule';
import {
  between,
  both,
  each,
  fields,
  matching,
  needs,
  notBlank,
  refuseIf,
  when,
  whenEnabled,
  type Limit,
} from './limits/limit';

type Networking = NonNullable<InstanceSpec['networking']>;
type Ingress = NonNullable<Networking['ingress']>;
type IngressPath = NonNullable<NonNullable<Ingress['hosts']>[number]['paths']>[number];

const CLASS_ANNOTATION = 'kubernetes.io/ingress.class';
const NOT_CLEAN = /\/(\/|\.\.?(\/|$))|%2f/i;

const hostName = matching((host) => !parseAddress(host), 'a host name, and not an address');

const ingressPath = fields<IngressPath>({ path: matching(/^\//, 'a path that starts with a slash') }, (entry) =>
  refuseIf(
    entry.pathType !== 'ImplementationSpecific' && NOT_CLEAN.test(entry.path ?? ''),
    'has //, a part that is . or .., or %2f. Write it plainly, or use pathType: ImplementationSpecific.',
    'path',
  ),
);

const ingress = fields<Ingress>(
  {
    className: notBlank,
    hosts: each(fields({ host: hostName, paths: each(ingressPath) })),
    tls: each(fields({ hosts: each(notBlank) })),
  },
  ({ className, annotations }) =>
    refuseIf(
      className && (annotations?.[CLASS_ANNOTATION] ?? className) !== className,
      'names another class than className does. Remove it.',
      'annotations',
      CLASS_ANNOTATION,
    ),
);

const httpRoute = fields<NonNullable<Networking['httpRoute']>>({
  hostnames: each(notBlank),
  parentRefs: each(
    fields({ namespace: notBlank, sectionName: both(notBlank, matching(isDnsSubdomain, "a listener's name")) }),
  ),
});

const claim = fields<{ size?: string; accessModes?: readonly string[] }>({
  size: (size) => refuseIf(size !== '' && amountOf(size) <= 0, `is ${size}. It must be more than 0.`),
  accessModes: (modes) =>
    refuseIf(
      modes.includes('ReadWriteOncePod') && modes.some((mode) => mode !== 'ReadWriteOncePod'),
      'has ReadWriteOncePod beside another mode. Keep one.',
    ),
});

const LIMITS = Object.entries<Limit<InstanceSpec>>({
  Role: when(
    createsRole,
    fields({ security: fields({ rbac: fields({ additionalRules: each(needs('apiGroups', 'resources', 'verbs')) }) }) }),
  ),
  PersistentVolumeClaim: both(
    when(
      ({ storage, availability }) => !storage?.persistence?.existingClaim || availability?.autoScaling?.enabled,
      fields({ storage: fields({ persistence: whenEnabled(claim, true) }) }),
    ),
    when(makesBrowserClaim, fields({ chromium: fields({ persistence: claim }) })),
  ),
  PodDisruptionBudget: fields({
    availability: fields({ podDisruptionBudget: whenEnabled(fields({ maxUnavailable: between(0) }), true) }),
  }),
  Ingress: fields({ networking: fields({ ingress: whenEnabled(ingress) }) }),
  HTTPRoute: fields({ networking: fields({ httpRoute: whenEnabled(httpRoute) }) }),
});

export const invalidDerivedObject = instanceRule({
  id: 'invalid-derived-object',
  severity: 'error',
  description:
    "A field goes into an Ingress, HTTPRoute, volume claim, PodDisruptionBudget or Role, with a value that Kubernetes refuses there. Examples are an Ingress path with no slash first, and a volume of size 0. The operator's pass ends at that object.",
  check({ spec }, flag) {
    for (const [kind, limit] of LIMITS) {
      for (const { path, fault } of limit(spec)) {
        flag(
          ['spec', ...path],
          `The cluster would refuse the operator's ${kind}: ${formatPath(['spec', ...path])} ${fault}`,
        );
      }
    }
  },
});

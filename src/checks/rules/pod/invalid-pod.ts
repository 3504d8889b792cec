import type { InstanceSpec, Resources } from '../../../../imports/openclaw';
import { formatPath } from '../../../data/findings/place';
import { clusterDefaultsOf } from '../../cluster-defaults';
import type { Rule } from '../../rule';
import { escalation, initContainer, PROBE_TIMING, sidecar, unprivilegedMounts, volumeMounts } from './limits/container';
import { env, envFrom } from './limits/env';
import {
  both,
  dataKey,
  distinct,
  each,
  fields,
  needs,
  notBlank,
  notNegative,
  relativePath,
  userId,
  when,
  whenEnabled,
} from './limits/limit';
import { affinity, tolerations, topologySpreadConstraints } from './limits/scheduling';
import { volumes } from './limits/volume';

const amounts = fields<NonNullable<Resources['limits']>>({ cpu: notNegative, memory: notNegative });
const resources = fields<Resources>({ requests: amounts, limits: amounts });

type Probe = NonNullable<NonNullable<InstanceSpec['probes']>['liveness']>;
const probe = whenEnabled(fields<Probe>(PROBE_TIMING), true);

const pod = fields<InstanceSpec>({
  env,
  envFrom,
  resources,
  initContainers: each(initContainer),
  sidecars: each(sidecar),
  extraVolumes: volumes,
  sidecarVolumes: volumes,
  extraVolumeMounts: both(both(volumeMounts, unprivilegedMounts), distinct('mountPath')),
  probes: fields({ liveness: probe, readiness: probe, startup: probe }),
  availability: fields({ affinity, tolerations, topologySpreadConstraints, runtimeClassName: notBlank }),
  security: fields({
    podSecurityContext: fields({ runAsUser: userId, runAsGroup: userId, fsGroup: userId }),
    containerSecurityContext: fields({ runAsUser: userId }, (context) =>
      escalation({ allowPrivilegeEscalation: false, ...context }),
    ),
    caBundle: fields({ key: relativePath }),
  }),
  gateway: whenEnabled(fields({ resources }), true),
  observability: fields({ metrics: whenEnabled(fields({ collector: fields({ resources }) }), true) }),
  chromium: whenEnabled(fields({ resources, extraEnv: env })),
  ollama: whenEnabled(
    fields({
      resources,
      storage: when(({ existingClaim }) => !existingClaim, fields({ sizeLimit: notNegative })),
    }),
  ),
  tailscale: whenEnabled(
    fields(
      { resources, authKeySecretRef: needs('name') },
      when((mesh) => mesh.authKeySecretRef, fields({ authKeySecretKey: dataKey })),
    ),
  ),
  netbird: whenEnabled(fields({ resources, setupKeySecretRef: needs('name'), setupKeySecretKey: dataKey })),
  webTerminal: whenEnabled(fields({ resources, credential: fields({ secretRef: needs('name') }) })),
});

export const invalidPod: Rule = {
  id: 'invalid-pod',
  severity: 'error',
  description:
    "A field that the operator copies into the pod has a value that Kubernetes refuses there, though the instance's CRD takes it. Examples are a sidecar with no image, a variable with both `value` and `valueFrom`, a probe on a plain init container, a volume with two sources, and a toleration with an unknown effect. It is a warning where only some Kubernetes versions refuse the value. The fields of old in-tree volume drivers, such as `iscsi`, are not checked.",
  check(context, report) {
    for (const { id, spec, origin } of context.environment.instances) {
      for (const { path, fault, severity } of pod(spec)) {
        const message = `${severity ? 'Some Kubernetes versions' : 'The cluster'} would refuse the pod: ${formatPath(['spec', ...path])} ${fault}`;
        report({ subject: id, place: origin('spec', ...path), message, severity });
      }
    }
    const defaults = clusterDefaultsOf(context);
    for (const { path, fault } of env(defaults?.value.env ?? [])) {
      const message = `The cluster would refuse each pod that inherits this: the cluster defaults' ${formatPath(['env', ...path])} ${fault}`;
      report({ place: defaults?.origin('env', ...path), message });
    }
  },
};

import * as k8s from '../../../imports/k8s-schemas';
import { annotations, choice, flag, keyedBy, list, object, text, textList } from '../../kube/schema/build';
import {
  checkUnprivilegedMounts,
  envFromSource,
  initContainer,
  sidecar,
  volumeMount,
} from '../../kube/schema/pod/container';
import { volume } from '../../kube/schema/pod/volume';
import { config, selfConfigure, skills, workspace } from './agent';
import { agentImage, environmentVariables, registry, resources, runtimeDeps } from './containers';
import { inPod } from './copied';
import { gateway, networking } from './networking';
import { autoUpdate, availability, backup, observability, probes, storage } from './operations';
import { security } from './security';
import { chromium, ollama, tailscale, webTerminal } from './sidecars';

/** The spec of an OpenClawInstance in the first built-in release. */
export const instanceSpec = object('One agent.', {
  image: agentImage,
  registry,
  config,
  workspace,
  skills,
  skillPackUpdatePolicy: choice(
    "Whether a skill pack's files follow its updates.",
    ['Replace', 'CreateOnly'],
    'Replace',
  ),
  plugins: textList('Plugins to install.', undefined, { maxItems: 20 }),
  env: environmentVariables("Environment variables of the agent's container."),
  envFrom: list(
    'Secrets and ConfigMaps whose keys become environment variables.',
    k8s.EnvFromSource,
    inPod({ items: envFromSource }),
  ),
  resources,
  runtimeDeps,
  selfConfigure,
  security,
  networking,
  gateway,
  storage,
  backup,
  restoreFrom: text('A backup to restore. The operator clears this when it is done.'),
  autoUpdate,
  availability,
  probes,
  observability,
  chromium,
  ollama,
  tailscale,
  webTerminal,
  initContainers: list("Init containers to run after the operator's own.", k8s.Container, {
    maxItems: 10,
    ...inPod({ items: initContainer }),
  }),
  sidecars: list('Further containers in the pod.', k8s.Container, inPod({ items: sidecar })),
  sidecarVolumes: list('Volumes for those containers.', k8s.Volume, inPod({ items: volume })),
  extraVolumes: list('Further volumes in the pod.', k8s.Volume, { maxItems: 10, ...inPod({ items: volume }) }),
  extraVolumeMounts: list("Further mounts in the agent's container.", k8s.VolumeMount, {
    maxItems: 10,
    ...inPod({ items: volumeMount, checks: [checkUnprivilegedMounts], ...keyedBy('mountPath') }),
  }),
  podAnnotations: annotations('Annotations for the pods.'),
  shareProcessNamespace: flag("Let the pod's containers see each other's processes.", true),
  suspended: flag('Stop the pods and keep all else.', false),
});

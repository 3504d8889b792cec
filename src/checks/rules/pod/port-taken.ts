import type { ContainerPort } from '../../../../imports/k8s';
import { formatPath, type Path } from '../../../data/findings/place';
import { keepsRunning, type PodContainer } from '../../../kube/pod';
import { podOf } from '../../../operator/pod/pod';
import { instanceRule } from '../../rule';

const METRICS_PORT = ['spec', 'observability', 'metrics', 'port'];

interface Listener extends ContainerPort {
  readonly container: string;
  /** Where the user chose the number. */
  readonly path?: Path | undefined;
}

function listenersOf({ name: container, isCustom, path = [], ports = [], hiddenPorts = [] }: PodContainer): Listener[] {
  const pathOf = (port: ContainerPort, index: number): Path | undefined =>
    isCustom ? [...path, 'ports', index] : port.name === 'metrics' ? METRICS_PORT : undefined;
  return [
    ...hiddenPorts.map((containerPort) => ({ container, containerPort })),
    ...ports.map((port, index) => ({ ...port, container, path: pathOf(port, index) })),
  ];
}

export const portTaken = instanceRule({
  id: 'port-taken',
  severity: 'warning',
  description:
    "A sidecar, or the metrics endpoint, has a port that another container of the pod listens on. The containers share one address, so the later one cannot bind it. That includes 4318, where the operator's collector receives the agent's metrics. Two containers with one `hostPort` are an error, since the cluster refuses the pod.",
  check(instance, flag, context) {
    const { sidecars, initContainers, observability } = instance.spec;
    if (!(sidecars ?? initContainers ?? observability?.metrics?.port)) return;
    const all = podOf(context.workloadOf(instance)).containers.filter(keepsRunning).flatMap(listenersOf);
    // The operator's fixed ports come first, so that a clash is reported where the user can change it.
    const listeners = [...all.filter(({ path }) => !path), ...all.filter(({ path }) => path)];
    listeners.forEach(({ containerPort, hostPort, hostIP, protocol = 'TCP', path }, index) => {
      if (!path) return;
      const earlier = listeners.slice(0, index).filter((other) => (other.protocol ?? 'TCP') === protocol);
      const inPod = earlier.find((other) => other.containerPort === containerPort);
      if (inPod) {
        flag(
          path,
          `${formatPath(path)} is port ${containerPort}, which the container ${inPod.container} listens on in the same pod, so one of them would fail to start. Use another port.`,
        );
      }
      const onHost = hostPort && earlier.find((other) => other.hostPort === hostPort && other.hostIP === hostIP);
      if (onHost) {
        flag(
          [...path, 'hostPort'],
          `${formatPath(path)} has the hostPort ${hostPort}, as the container ${onHost.container} does, so the cluster would refuse the pod. Use another port.`,
          path[1] === 'sidecars' && onHost.path?.[1] === 'sidecars' ? 'error' : 'warning',
        );
      }
    });
  },
});

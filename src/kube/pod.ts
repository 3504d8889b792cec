import type { Container, PodSecurityContext, Volume } from '../../imports/k8s';
import * as schemas from '../../imports/k8s-schemas';
import type { Path } from '../data/findings/place';
import { valueAt } from '../data/values';
import type { Labels } from './object';
import type { Schema } from './schema/schema';
import { wellTyped } from './schema/stored';

export interface PodContainer extends Container {
  readonly isInit: boolean;
  /** The user wrote it, and the operator did not add it. */
  readonly isCustom: boolean;
  /** In an instance's pod: the map in the instance that holds its `image` and `resources`, if there is one. */
  readonly path?: Path | undefined;
  /** Ports that it listens on and does not declare. */
  readonly hiddenPorts?: readonly number[] | undefined;
}

/** The pod of an instance or of a workload, with the fields that rules and effects read. */
export interface PodSpec {
  readonly annotations: Labels;
  /** Init containers first, each kind in the pod's order. */
  readonly containers: readonly PodContainer[];
  readonly volumes: readonly Volume[];
  /** What holds for a container that does not say otherwise. */
  readonly securityContext: PodSecurityContext;
  readonly serviceAccountName: string;
  readonly automountServiceAccountToken?: boolean;
  readonly shareProcessNamespace?: boolean;
  readonly runtimeClassName?: string | undefined;
  readonly hostNetwork?: boolean;
  readonly hostPID?: boolean;
  readonly hostIPC?: boolean;
  readonly hostUsers?: boolean;
}

/** False for an init container that ends before the others start. */
export const keepsRunning = ({ isInit, restartPolicy }: PodContainer): boolean => !isInit || restartPolicy === 'Always';

export const claimsOf = ({ volumes }: PodSpec): string[] =>
  volumes.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []);

const [TEXT, FLAG]: [Schema, Schema] = [{ type: 'string' }, { type: 'boolean' }];
const ANNOTATIONS: Schema = { type: 'object', additionalProperties: TEXT };

const WRITTEN_SPEC: Schema = {
  type: 'object',
  properties: {
    initContainers: { type: 'array', items: schemas.Container },
    containers: { type: 'array', items: schemas.Container },
    volumes: { type: 'array', items: schemas.Volume },
    securityContext: schemas.PodSecurityContext,
    serviceAccountName: TEXT,
    serviceAccount: TEXT,
    automountServiceAccountToken: FLAG,
    shareProcessNamespace: FLAG,
    runtimeClassName: TEXT,
    hostNetwork: FLAG,
    hostPID: FLAG,
    hostIPC: FLAG,
    hostUsers: FLAG,
  },
};

type WrittenSpec = Partial<Omit<PodSpec, 'containers'>> &
  Partial<Record<'initContainers' | 'containers', readonly Partial<Container>[]>> & { serviceAccount?: string };

/** Reads a workload's pod template, which need not have been validated. */
export function readPodSpec(template: unknown): PodSpec {
  const written = (wellTyped(valueAt(template, ['spec']), WRITTEN_SPEC) ?? {}) as WrittenSpec;
  const { initContainers = [], containers = [], serviceAccount, ...settings } = written;
  return {
    volumes: [],
    securityContext: {},
    ...settings,
    annotations: (wellTyped(valueAt(template, ['metadata', 'annotations']), ANNOTATIONS) ?? {}) as Labels,
    serviceAccountName: [settings.serviceAccountName, serviceAccount].find(Boolean) ?? 'default',
    containers: [...initContainers, ...containers].map((container, index) => ({
      // Some kinds, such as Knative's, let a container go without a name.
      name: `#${index + 1}`,
      ...container,
      isInit: index < initContainers.length,
      isCustom: true,
    })),
  };
}

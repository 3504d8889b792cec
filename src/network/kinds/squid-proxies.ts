import { originIn, type Origin } from '../../data/findings/place';
import { listAt, textAt, valueAt } from '../../data/values';
import { NAME_LABEL, type KubeObject } from '../../kube/object';
import { policyPorts } from '../allowance';
import { namespaceOf, placedName } from '../model';
import type { PolicyRule } from '../policy';
import type { ProxyRoute } from '../proxy';
import { podTemplateOf } from '../read-workloads';
import { readSquidConfig, SQUID } from './squid';

/** Whether it is the Deployment, the Service or the ConfigMap of a proxy. */
export const isOfProxy = ({ metadata }: KubeObject): boolean => metadata.labels?.[NAME_LABEL] === SQUID.appName;

const isProxyDeployment = (object: KubeObject): boolean =>
  object.kind === 'Deployment' && textAt(podTemplateOf(object), ['metadata', 'labels', NAME_LABEL]) === SQUID.appName;

/** The ConfigMap that Squid takes its config from. Undefined if the pod has been changed so that it may take another. */
export function configMapOf(deployment: KubeObject): string | undefined {
  const pod = podTemplateOf(deployment);
  const [container, ...others] = listAt(pod, ['spec', 'containers']);
  const commandLine = [...listAt(container, ['command']), ...listAt(container, ['args'])];
  if (others.length > 0 || JSON.stringify(commandLine) !== JSON.stringify(SQUID.command)) return undefined;
  const [mount, ...nested] = listAt(container, ['volumeMounts']).filter((each) =>
    textAt(each, ['mountPath'])?.startsWith(SQUID.folder),
  );
  if (nested.length > 0 || textAt(mount, ['mountPath']) !== SQUID.folder) return undefined;
  const volume = listAt(pod, ['spec', 'volumes']).find((each) => textAt(each, ['name']) === textAt(mount, ['name']));
  return valueAt(volume, ['configMap', 'items']) ? undefined : textAt(volume, ['configMap', 'name']);
}

/** Each proxy among some objects, with the list that its Squid really gets. One that cannot be read may pass on anything. */
export function readProxies(objects: readonly KubeObject[], origins?: ReadonlyMap<KubeObject, Origin>): ProxyRoute[] {
  const deployments = objects.filter(isProxyDeployment);
  if (deployments.length === 0) return [];
  const configMaps = new Map(
    objects.filter(({ kind }) => kind === 'ConfigMap').map((each) => [placedName(each), each]),
  );
  return deployments.map((deployment) => {
    const configMap = configMaps.get(`${namespaceOf(deployment)}/${configMapOf(deployment) ?? ''}`);
    const config = readSquidConfig(textAt(configMap, ['data', SQUID.file]) ?? '');
    const object = configMap ?? deployment;
    const inObject = origins?.get(object) ?? originIn(undefined);
    const egress = config?.rules.map(({ hosts, ports }, index): PolicyRule => ({
      peers: hosts.map((host) => ({ host })),
      ports: policyPorts(ports),
      origin: () => inObject('data', SQUID.file, index),
    })) ?? [{ peers: 'anywhere', ports: 'all', origin: () => inObject() }];
    const allowlist = { metadata: object.metadata, podSelector: undefined, egress, origin: inObject, object };
    return { proxy: placedName(deployment), port: config?.port ?? SQUID.port, allowlist };
  });
}

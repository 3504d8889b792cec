import { HostSet } from '../../src/network/sets/host-set';
import { renderEnv, support } from '../support/render';

export const BACK_ENDS = ['cilium', 'gke', 'eks', 'proxy'] as const;

/** With it, an instance raises no notice either. */
export const IMAGE = { tag: '2026.9.6' };

/** The fetch tool is on by default, and disregards a proxy. */
const NO_FETCH = { raw: { tools: { deny: ['web_fetch'] } } };

export const clusterFor = (hostEgress: string) => ({
  hostEgress,
  ...(hostEgress === 'proxy' && { proxy: { image: 'squid:5.7' } }),
  ...(hostEgress === 'gke' && { dns: { namespace: 'kube-system', podLabels: { 'k8s-app': 'kube-dns' } } }),
  ...(hostEgress === 'eks' && { dns: { cidr: '10.100.0.10/32' } }),
});

export const hosts = (...names: string[]) => names.map((host) => ({ host }));

export const egressTo = (name: string, to: unknown, ports: unknown) => ({ name, egress: [{ to, ports }] });

/** agents/support with a list for HTTPS. `more` is the rest of the instance, and `environment` the rest of that. */
export function withHttps(
  backEnd: string,
  https: unknown,
  { spec = {}, ...more }: any = {},
  environment = {},
  files?: any,
) {
  const instance = support(
    { image: IMAGE, ...(backEnd === 'proxy' && { config: NO_FETCH }), ...spec },
    { egress: { dns: 'cluster', https }, ...more },
  );
  return renderEnv(
    { operator: { install: false }, cluster: clusterFor(backEnd), instances: [instance], ...environment },
    files,
  );
}

/** Whether the written files let an instance reach a host. */
export function reaches({ network }: { network: any }, host: string, port = 443, id = 'agents/support') {
  return network.portsBetween(network.find(id)[0], HostSet.of(host)).has({ protocol: 'TCP', port });
}

export const hostsOf = ({ network }: { network: any }) =>
  network.hostsNamedBy(network.find('agents/support')[0]).map(String).sort();

/** All but notices, as `severity rule`. */
export const errorsAndWarnings = ({ findings }: { findings: readonly any[] }) =>
  findings.filter(({ severity }) => severity !== 'info').map(({ severity, rule }) => `${severity} ${rule}`);

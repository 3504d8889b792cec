import { diagnose } from '../../src/commands/doctor/doctor';
import type { Reading, Snapshot } from '../../src/commands/doctor/snapshot';
import { originIn } from '../../src/data/findings/place';
import { writeNetworkPolicy } from '../../src/network/kinds/network-policy';
import { builtInCrds } from '../../src/operator/crds';
import { isInstanceWorkload } from '../../src/query/cluster';
import { renderEnv } from '../support/render';

const HEALTHY: Record<string, object> = {
  Deployment: { availableReplicas: 1 },
  OpenClawInstance: { phase: 'Running', observedGeneration: 2 },
};

/** The objects of a cluster, for a test to change. */
export class Live {
  /** What could not be read. */
  readonly limits: Partial<Record<keyof Snapshot, Partial<Reading>>> = {};

  constructor(private objects: any[]) {}

  find(kind: string, name?: string) {
    return this.objects.find((object) => object.kind === kind && (!name || object.metadata.name === name));
  }

  add(object: object) {
    this.objects.push(object);
  }

  remove(...gone: object[]) {
    this.objects = this.objects.filter((object) => !gone.includes(object));
  }

  snapshot(): Snapshot {
    const reading = (name: keyof Snapshot, kinds: RegExp) => ({
      objects: this.objects.filter(({ kind }) => kinds.test(kind)),
      gaps: [],
      ...this.limits[name],
    });
    return {
      instances: reading('instances', /^OpenClawInstance$/),
      policies: reading('policies', /^NetworkPolicy$/),
      deployments: reading('deployments', /^Deployment$/),
      crds: reading('crds', /^CustomResourceDefinition$/),
      clusterDefaults: reading('clusterDefaults', /^OpenClawClusterDefaults$/),
      foreignPolicies: reading('foreignPolicies', /.NetworkPolicy$/),
      proxies: reading('proxies', /^(Deployment|Service|ConfigMap)$/),
    };
  }
}

/** The findings, a line each, for a cluster that was in step with an environment until `change`. */
export function examine(environment: object, change: (live: Live) => unknown = () => {}) {
  const { objects, network } = renderEnv(environment);
  const operators = network.parts.workloads
    .filter(isInstanceWorkload)
    .flatMap((each) => (each.operatorPolicy ? writeNetworkPolicy(each.operatorPolicy).object : []));
  const stored = [...objects, ...operators, ...builtInCrds()].map((object) => ({
    ...object,
    metadata: { ...object.metadata, generation: 2 },
    status: HEALTHY[object.kind],
  }));
  const live = new Live(JSON.parse(JSON.stringify(stored)));
  change(live);
  const committed = { network, objects: objects.map((object) => ({ object, origin: originIn(undefined) })) };
  return diagnose(committed, live.snapshot()).map(({ severity, rule, message }) => `${severity} ${rule} ${message}`);
}

export const fromNamespace = (name: string) => ({
  from: [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } } }],
});

export const policy = (spec: object) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  metadata: { name: 'extra', namespace: 'agents' },
  spec,
});

import { formatted, object, portNumber, textList } from '../../schema/build';
import type { Schema } from '../../schema/schema';
import { podLabels } from './peers';

const component = (description: string): Schema =>
  object(
    description,
    {
      namespace: formatted('The namespace of its pods.', 'namespace'),
      podLabels,
      cidr: formatted('Its address range, if no selector can match it, as on the host network.', 'cidr'),
      cidrs: textList('Its address ranges, if there are several.', 'cidr'),
    },
    { typeName: 'ClusterComponent', constraint: 'clusterComponent' },
  );

const server = (description: string, byDefault: string): Schema => {
  const { properties, ...rest } = component(description);
  return {
    ...rest,
    typeName: undefined,
    properties: { ...properties, port: portNumber(`The port that it listens on. ${byDefault}`) },
  };
};

export const cluster = object(
  'Facts about the cluster, for checks and for peers that are named.',
  {
    ingressController: component('The ingress controller or Gateway.'),
    prometheus: component('What scrapes metrics.'),
    dns: server('Cluster DNS. The pods labelled k8s-app: kube-dns in kube-system, if left out.', '53, if left out.'),
    apiServer: server("The API server's real endpoints, not its Service address.", '443 and 6443, if left out.'),
    podCIDRs: textList('The ranges that pods get their addresses from.', 'cidr'),
    serviceCIDRs: textList('The ranges that Services get their addresses from.', 'cidr'),
  },
  { typeName: 'ClusterConfig' },
);

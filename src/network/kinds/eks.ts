import type { NetworkPolicyPeer, NetworkPolicyPort, NetworkPolicySpec } from '../../../imports/k8s';
import * as k8s from '../../../imports/k8s-schemas';
import type { Path } from '../../data/findings/place';
import type { Schema } from '../../kube/schema/schema';
import type { LocatedObject } from '../../kube/validate';
import type { Policy, PolicyPeer, PolicyRule } from '../policy';
import { PortSet } from '../sets/port-set';
import { hostRulesOf, spansOf, withSources } from './back-end';
import { rulesInForce } from './network-policy';
import { checkedHost, fieldsOf, listOf, TEXT, type Reader, type ReaderContext } from './reader';

type DomainPeer = NetworkPolicyPeer & { readonly domainNames?: readonly string[] };

interface ApplicationSpec extends NetworkPolicySpec {
  readonly egress?: readonly { readonly to?: readonly DomainPeer[]; readonly ports?: readonly NetworkPolicyPort[] }[];
}

const peer: Schema = {
  ...fieldsOf({ ...k8s.NetworkPolicyPeer.properties, domainNames: listOf(TEXT, 1) }),
  minProperties: 1,
};
const egress = listOf(fieldsOf({ ...k8s.NetworkPolicyEgressRule.properties, to: listOf(peer) }));

function peersOf({ domainNames, ...others }: DomainPeer, path: Path, context: ReaderContext): PolicyPeer[] {
  if (!domainNames) return [others];
  if (Object.keys(others).length > 0)
    context.fault(path, 'has domainNames beside another key. Make them two peers.', 'error');
  return domainNames.map((name, index) => checkedHost(name, [...path, 'domainNames', index], context, true));
}

/** EKS's ApplicationNetworkPolicy: a NetworkPolicy whose egress peers may be `domainNames`. */
export const APPLICATION_NETWORK_POLICY: Reader<{ readonly spec: ApplicationSpec }> = {
  fields: { spec: fieldsOf({ ...k8s.NetworkPolicySpec.properties, egress }, 'podSelector') },
  required: ['spec'],
  read({ spec }, context) {
    const { fault, origin } = context;
    if (!spec.policyTypes?.length)
      fault(['spec', 'policyTypes'], 'is missing, and EKS gives it no default. Write it.', 'warning');
    const rules = rulesInForce(spec, origin);
    const withHosts = rules.egress?.map((rule, index): PolicyRule => {
      const [path, to = []] = [['spec', 'egress', index, 'to'], spec.egress?.[index]?.to];
      if (to.length === 0) fault(path, 'names no peer, so EKS drops the rule. List its peers.', 'warning');
      return { ...rule, peers: to.flatMap((each, at) => peersOf(each, [...path, at], context)) };
    });
    return [{ podSelector: spec.podSelector, ingress: rules.ingress, egress: withHosts }];
  },
};

export const EKS_POLICY = { apiVersion: 'networking.k8s.aws/v1alpha1', kind: 'ApplicationNetworkPolicy' } as const;

/** The hosts must have no `*.`, which EKS reads as any depth. Undefined without hosts. */
export function writeEksPolicy(policy: Policy): LocatedObject | undefined {
  const rules = hostRulesOf(policy);
  if (rules.length === 0) return undefined;
  const egress = rules.map(({ hosts, ports }) => ({
    to: [{ domainNames: hosts.map((host) => host.replace('**.', '*.')) }],
    ...(!ports.equals(PortSet.ALL) && { ports: spansOf(ports) }),
  }));
  // Its controller has no default for policyTypes.
  const spec = { podSelector: policy.podSelector, policyTypes: ['Egress'], egress };
  return withSources({ ...EKS_POLICY, metadata: policy.metadata, spec }, rules, policy.origin);
}

import type { NetworkPolicyPeer, NetworkPolicyPort, NetworkPolicySpec } from '../../../imports/k8s';
import * as k8s from '../../../imports/k8s-schemas';
import type { Path } from '../../data/findings/place';
import { quote } from '../../data/findings/wording';
import { domainOf } from '../../kube/schema/constraints';
import type { Schema } from '../../kube/schema/schema';
import type { LocatedObject } from '../../kube/validate';
import type { Policy, PolicyPeer, PolicyRule } from '../policy';
import { PortSet } from '../sets/port-set';
import { hostRulesOf, spansOf, withSources, type BackEnd } from './back-end';
import { rulesInForce } from './network-policy';
import { checkedHost, fieldsOf, listOf, TEXT, type PolicyKind, type ReaderContext } from './reader';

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
  if (Object.keys(others).length > 0) context.report(path, 'has domainNames beside another key. Make them two peers.');
  return domainNames.map((name, index) => checkedHost(name, [...path, 'domainNames', index], context, true));
}

const TYPE = { apiVersion: 'networking.k8s.aws/v1alpha1', kind: 'ApplicationNetworkPolicy' };

/** A NetworkPolicy whose egress peers may be `domainNames`. */
export const EKS_POLICY: PolicyKind<{ readonly spec: ApplicationSpec }> = {
  ...TYPE,
  scope: 'namespace',
  reader: {
    schema: fieldsOf({ spec: fieldsOf({ ...k8s.NetworkPolicySpec.properties, egress }, 'podSelector') }, 'spec'),
    read({ spec }, context) {
      const { report, origin } = context;
      if (!spec.policyTypes?.length)
        report(['spec', 'policyTypes'], 'is missing, and EKS gives it no default. Write it.', 'warning');
      const rules = rulesInForce(spec, origin);
      const withHosts = rules.egress?.map((rule, index): PolicyRule => {
        const [path, to = []] = [['spec', 'egress', index, 'to'], spec.egress?.[index]?.to];
        if (to.length === 0) report(path, 'names no peer, so EKS drops the rule. List its peers.', 'warning');
        return { ...rule, peers: to.flatMap((each, at) => peersOf(each, [...path, at], context)) };
      });
      return [{ podSelector: spec.podSelector, ingress: rules.ingress, egress: withHosts }];
    },
  },
};

function write(policy: Policy): LocatedObject | undefined {
  const rules = hostRulesOf(policy);
  if (rules.length === 0) return undefined;
  const egress = rules.map(({ hosts, ports }) => ({
    to: [{ domainNames: hosts.map((host) => host.replace('**.', '*.')) }],
    ...(!ports.equals(PortSet.ALL) && { ports: spansOf(ports) }),
  }));
  // Its controller has no default for policyTypes.
  const spec = { podSelector: policy.podSelector, policyTypes: ['Egress'], egress };
  return withSources({ ...TYPE, metadata: policy.metadata, spec }, rules, policy.origin);
}

export const EKS_BACK_END: BackEnd = {
  kind: { ...TYPE, write },
  checkHost: (host) =>
    host.startsWith('*.')
      ? `is ${quote(host)}, and EKS would read that as any number of labels. List the names, or write **.${domainOf(host)} if any depth is fine.`
      : undefined,
};

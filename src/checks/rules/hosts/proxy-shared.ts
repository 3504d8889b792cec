import { usesProxy } from '../../../build/policies/hosts/host-lists';
import { proxyMetadata, proxyPolicyName } from '../../../build/policies/hosts/proxy';
import { qualifiedName } from '../../../kube/object';
import { portsOn } from '../../../network/allowance';
import { SQUID } from '../../../network/kinds/squid';
import { nameOfPolicy } from '../../../network/policy';
import type { Rule } from '../../rule';
import { tcpPort } from '../access/openings';

export const proxyShared: Rule = {
  id: 'proxy-shared',
  severity: 'warning',
  description:
    "Another policy admits peers to an instance's proxy, as one that opens a whole namespace does. The proxy's own policy is all that tells its agent from others, so they get that agent's hosts.",
  check(context, report) {
    for (const instance of context.environment.instances.filter(usesProxy)) {
      for (const proxy of context.network.find(qualifiedName(proxyMetadata(instance)))) {
        for (const each of context.network.rulesAllowing(proxy, 'ingress')) {
          const isOwn = each.policy.metadata.name === proxyPolicyName(instance);
          if (isOwn || proxy.kind !== 'Deployment' || !portsOn(each, proxy).has(tcpPort(SQUID.port))) continue;
          report({
            subject: instance.id,
            place: each.rule.origin(),
            message: `The rule ${each.name} of ${nameOfPolicy(each.policy)} admits others to the proxy ${proxy.name}, so they can use this agent's hosts. Keep it from selecting the pods labelled app.kubernetes.io/name: ${SQUID.appName}.`,
          });
        }
      }
    }
  },
};

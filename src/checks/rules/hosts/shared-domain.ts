import { enforcesHosts } from '../../../build/policies/hosts/host-lists';
import { THROUGH_NEEDED } from '../../../build/policies/hosts/needed';
import { hostSetsIn } from '../../../network/allowance';
import { sourceOf } from '../../../network/kinds/network-policy';
import { HostSet, isEveryHost, isPrivateHost } from '../../../network/sets/host-set';
import type { Rule } from '../../rule';

/** Names that anyone can have with a free account. These are examples, and no complete list. */
const ANYONES_NAMES = [
  's3.amazonaws.com',
  'blob.core.windows.net',
  'azurewebsites.net',
  'openai.azure.com',
  'storage.googleapis.com',
  'appspot.com',
  'run.app',
  'cloudfront.net',
  'r2.cloudflarestorage.com',
  'workers.dev',
  'pages.dev',
  'trycloudflare.com',
  'github.io',
  'herokuapp.com',
  'netlify.app',
  'vercel.app',
  'ngrok.io',
  'co.uk',
].map((domain) => ({ domain, anyName: HostSet.of(`*.${domain}`) }));

/** The domain of a wildcard such as `*.com`, which only an included policy can have. */
const WHOLE_TOP_LEVEL = /^(?:\*+\.)+([^.]+)$/;

function sharedIn(hosts: HostSet): string | undefined {
  // A rule for every host is one for host-list-bypassed.
  if (!String(hosts).includes('*') || isEveryHost(hosts) || isPrivateHost(hosts)) return undefined;
  return WHOLE_TOP_LEVEL.exec(String(hosts))?.[1] ?? ANYONES_NAMES.find(({ anyName }) => hosts.covers(anyName))?.domain;
}

export const sharedDomain: Rule = {
  id: 'shared-domain',
  severity: 'warning',
  description:
    'A wildcard covers a domain in which anyone can have a name, such as `*.s3.amazonaws.com` or `**.amazonaws.com`, so the agent can send data to a stranger. It knows the best-known such domains. It is a notice where `needed` gave the wildcard.',
  check(context, report) {
    for (const instance of context.environment.instances.filter(enforcesHosts)) {
      const rules = context.network.rulesAllowing(context.workloadOf(instance), 'egress');
      for (const { peers, policy, name, rule } of rules) {
        for (const hosts of hostSetsIn(peers)) {
          const shared = sharedIn(hosts);
          if (shared === undefined) continue;
          const isNeeded = sourceOf(policy, name)?.endsWith(THROUGH_NEEDED);
          report({
            subject: instance.id,
            place: rule.origin(),
            severity: isNeeded ? 'info' : 'warning',
            message: `Anyone can have a name in ${shared}, so ${String(hosts)} lets the agent send data to a stranger. ${isNeeded ? 'This setting needs it. Remove the setting once it has done its work.' : 'List the names that are yours.'}`,
          });
        }
      }
    }
  },
};

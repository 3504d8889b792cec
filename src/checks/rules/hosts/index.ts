import type { Rule } from '../../rule';
import { eksDns } from './eks-dns';
import { hostListBypassed } from './host-list-bypassed';
import { hostsNotEnforced } from './hosts-not-enforced';
import { ignoresProxy } from './ignores-proxy';
import { lookupsNotLimited } from './lookups-not-limited';
import { neededHostUnknown } from './needed-host-unknown';
import { proxyShared } from './proxy-shared';
import { proxyVariable } from './proxy-variable';
import { sharedDomain } from './shared-domain';
import { unusedHostEgress } from './unused-host-egress';

export const HOST_RULES: readonly Rule[] = [
  hostsNotEnforced,
  hostListBypassed,
  lookupsNotLimited,
  sharedDomain,
  neededHostUnknown,
  ignoresProxy,
  proxyVariable,
  proxyShared,
  eksDns,
  unusedHostEgress,
];

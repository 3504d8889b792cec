import type { SupplementalPolicyConfig } from '../../../../imports/config';
import { hasStaticPolicy } from '../../../config/default-access';
import type { PlacedPolicy, ResolvedInstance } from '../../../config/model';
import { listed } from '../../../network/policy';
import { standsForHosts } from '../peers';
import { ownSupplementals } from '../supplemental';

// Where an instance names hosts, as far as its config alone tells.

export const httpsListsHosts = ({ egress }: ResolvedInstance): boolean =>
  listed(egress.https)?.some(standsForHosts) ?? false;

export const listsHosts = ({ egress = [] }: SupplementalPolicyConfig): boolean =>
  egress.some(({ to }) => listed(to)?.some(standsForHosts));

/** Its supplemental policies that name hosts, those of constructs included. */
export function hostSupplementals(instance: ResolvedInstance): PlacedPolicy[] {
  return [...ownSupplementals(instance), ...(instance.addedPolicies ?? [])].filter(({ value }) => listsHosts(value));
}

/** Hosts narrow only a base policy that is rendered here. */
export const canEnforceHosts = (instance: ResolvedInstance): boolean =>
  instance.cluster.hostEgress !== undefined && hasStaticPolicy(instance);

export const enforcesHosts = (instance: ResolvedInstance): boolean =>
  canEnforceHosts(instance) && (httpsListsHosts(instance) || hostSupplementals(instance).length > 0);

/** Whether its hosts are meant to be all of the internet that it reaches, and not just an addition on other ports. */
export const isLimitedToHosts = (instance: ResolvedInstance): boolean =>
  enforcesHosts(instance) && (httpsListsHosts(instance) || instance.egress.https === 'none');

export const usesProxy = (instance: ResolvedInstance): boolean =>
  instance.cluster.hostEgress === 'proxy' && enforcesHosts(instance);

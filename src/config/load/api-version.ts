import { closest } from '../../data/findings/suggest';
import { groupOf, isNetworkPolicy, POLICY_API_VERSION, type KubeObject } from '../../kube/object';
import { OPENCLAW_KINDS } from '../../operator/crds';
import { API_GROUP, API_VERSION, isOpenClawKind } from '../../operator/kinds';

/** Network plugins that have a kind of their own named NetworkPolicy. */
const PLUGIN_GROUP = /(^|\.)(projectcalico\.org|antrea\.io|tanzu\.vmware\.com)$/;

/** Why an object that looks like a policy or like one of the operator's kinds would not be taken for one. */
export function apiVersionFault(object: KubeObject): { field: string; message: string } | undefined {
  const { apiVersion, kind } = object;
  const wrongVersion = (right: string): { field: string; message: string } => ({
    field: 'apiVersion',
    message: `${kind} is not served under ${apiVersion}. Write apiVersion: ${right}.`,
  });
  if (isOpenClawKind(kind)) return apiVersion === API_VERSION ? undefined : wrongVersion(API_VERSION);
  if (kind === 'NetworkPolicy') {
    return isNetworkPolicy(object) || PLUGIN_GROUP.test(groupOf(object)) ? undefined : wrongVersion(POLICY_API_VERSION);
  }
  const isOurGroup = groupOf(object) === API_GROUP;
  const meant = isOurGroup
    ? closest(kind, OPENCLAW_KINDS)
    : apiVersion === POLICY_API_VERSION && closest(kind, ['NetworkPolicy']);
  return meant ? { field: 'kind', message: `${apiVersion} has no kind ${kind}. Did you mean ${meant}?` } : undefined;
}

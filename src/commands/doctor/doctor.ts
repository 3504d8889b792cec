import { toFindings, type DraftFinding, type Finding } from '../../data/findings/finding';
import { distinct } from '../../data/groups';
import { isNetworkPolicy, type KubeObject } from '../../kube/object';
import { isForeignPolicy } from '../../network/kinds/foreign';
import { namespaceOf } from '../../network/model';
import { isOfProxy } from '../../network/proxy';
import { isOperator } from '../../operator/chart/installed';
import { DEFAULT_NAMESPACE } from '../../operator/chart/templates';
import { isInstanceObject } from '../../operator/kinds';
import { loadManifestSet, type ManifestSetOptions } from '../manifest-set';
import { Examination, type Committed } from './examination';
import { INSTANCE_DIAGNOSES } from './instances';
import { OPERATOR_DIAGNOSES } from './operator';
import { POLICY_DIAGNOSES } from './policies';
import { PROXY_DIAGNOSES } from './proxies';
import { readCluster, type ClusterOptions, type Snapshot } from './snapshot';

export interface DoctorOptions extends ManifestSetOptions, ClusterOptions {}

/** Causes come before their effects, so the first finding is the one to fix first. */
export const DIAGNOSES = [...OPERATOR_DIAGNOSES, ...INSTANCE_DIAGNOSES, ...POLICY_DIAGNOSES, ...PROXY_DIAGNOSES];

export function diagnose(committed: Committed, live: Snapshot): Finding[] {
  const examination = new Examination(committed, live);
  return DIAGNOSES.flatMap(({ id, severity, examine }) => {
    const drafts: DraftFinding[] = [];
    examine(examination, (finding) => drafts.push({ ...finding, rule: id, severity: finding.severity ?? severity }));
    return toFindings(drafts);
  });
}

/** Compares a live cluster with the manifests, through kubectl. It only reads. */
export async function doctor(options: DoctorOptions = {}): Promise<Finding[]> {
  const committed = loadManifestSet(options);
  const namespacesOf = (isWanted: (object: KubeObject) => boolean): string[] =>
    distinct(committed.objects.flatMap(({ object }) => (isWanted(object) ? namespaceOf(object) : [])));
  const [operator = committed.environment?.operator.namespace ?? DEFAULT_NAMESPACE] = namespacesOf(isOperator);
  const needsPolicies = (object: KubeObject): boolean =>
    isInstanceObject(object) ||
    isNetworkPolicy(object) ||
    (isForeignPolicy(object) && object.metadata.namespace !== undefined);
  const live = await readCluster(options, {
    instances: namespacesOf(isInstanceObject),
    policies: namespacesOf(needsPolicies),
    operator: [operator],
    proxies: namespacesOf(isOfProxy),
  });
  return [...committed.findings, ...diagnose(committed, live)];
}

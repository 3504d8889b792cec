import type { Chart } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { defaultPlatform } from '../config/platform';
import type { DraftFinding } from '../data/findings/finding';
import { inputFinding } from '../data/findings/input-rules';
import type { Operator } from './operator';
import { isA } from './tree';

/** Whether an instance would be checked or rendered otherwise than under the default release. */
function matters({ _checked: { value } }: Operator): boolean {
  const { version, suppliedCrds, values } = value.operator;
  const settings = [...suppliedCrds, ...(values.watchNamespaces ?? []), ...Object.keys(value.cluster)];
  return version !== defaultPlatform().operator.version || settings.length > 0;
}

/** Where it is not plain which Operator a cluster's constructs belong to. */
export function operatorFindings(
  cluster: Chart,
  constructs: readonly IConstruct[],
  named: readonly Operator[],
): DraftFinding[] {
  if (named.length > 1) {
    const message = isA(cluster, 'Environment')
      ? `The Environment ${cluster.node.id} makes its own Operator, and has a second. Pass those props as its operator.`
      : 'This chart has or names more than one Operator. Give each environment a chart of its own.';
    return [inputFinding('invalid-value', message, undefined)];
  }
  const assuming = constructs.filter(
    (each) => (isA(each, 'Instance') || isA(each, 'ClusterDefaults')) && !each._operator,
  );
  if (assuming.length === 0) return [];
  const isHere = constructs.some((each) => isA(each, 'Operator'));
  const candidates = isHere ? constructs : cluster.node.root.node.findAll();
  if (!candidates.some((each) => isA(each, 'Operator') && matters(each))) return [];
  const fault = isHere
    ? "was made before the chart's Operator, so it knows nothing of its release and cluster. Make the Operator first."
    : "is in a chart with no Operator, while the app has one. Pass that as an Instance's operator, or make one in this chart first, with install: false.";
  return assuming.map(({ node }) => inputFinding('missing-field', `${node.path} ${fault}`, undefined));
}

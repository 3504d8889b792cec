import type {
  Affinity,
  NodeSelectorRequirement,
  NodeSelectorTerm,
  PodAffinity,
  PodAffinityTerm,
  Toleration,
  TopologySpreadConstraint,
} from '../../../../../imports/k8s';
import { isDnsLabel, isLabelValue } from '../../../../kube/names';
import {
  between,
  both,
  distinct,
  each,
  fields,
  labelKey,
  matching,
  needs,
  notBlank,
  oneOf,
  refuseIf,
  warnIf,
  type Limit,
} from './limit';

export const tolerations = each<Toleration>(
  fields(
    {
      key: labelKey,
      operator: oneOf('Equal', 'Exists'),
      value: matching(isLabelValue, "a label's value"),
      effect: oneOf('NoSchedule', 'PreferNoSchedule', 'NoExecute'),
    },
    ({ key, operator, value, effect, tolerationSeconds }) => [
      ...refuseIf(!key && operator !== 'Exists', 'has no key, so its operator must be Exists.'),
      ...refuseIf(operator === 'Exists' && value, 'cannot stand beside the operator Exists. Remove it.', 'value'),
      ...refuseIf(
        tolerationSeconds !== undefined && effect !== 'NoExecute',
        'is only for the effect NoExecute. Set that, or remove it.',
        'tolerationSeconds',
      ),
    ],
  ),
);

const labelKeys = each<string>(both(notBlank, labelKey));

const selectorForKeys: Limit<Partial<PodAffinityTerm>> = ({
  labelSelector,
  matchLabelKeys = [],
  mismatchLabelKeys = [],
}) => {
  const { matchLabels = {}, matchExpressions = [] } = labelSelector ?? {};
  const taken = [...Object.keys(matchLabels), ...matchExpressions.map(({ key }) => key), ...mismatchLabelKeys];
  return [
    ...warnIf(
      !labelSelector && matchLabelKeys.length + mismatchLabelKeys.length > 0,
      'is missing, and the label keys beside it only add to one. Set it.',
      'labelSelector',
    ),
    ...warnIf(
      matchLabelKeys.some((key, index) => taken.includes(key) || matchLabelKeys.indexOf(key) < index),
      'repeats a key that is selected by already. Remove it.',
      'matchLabelKeys',
    ),
  ];
};

const spreadConstraint = fields<TopologySpreadConstraint>(
  {
    maxSkew: between(1),
    matchLabelKeys: labelKeys,
    minDomains: between(1),
    whenUnsatisfiable: oneOf('DoNotSchedule', 'ScheduleAnyway'),
    nodeAffinityPolicy: oneOf('Honor', 'Ignore'),
    nodeTaintsPolicy: oneOf('Honor', 'Ignore'),
  },
  needs('topologyKey', 'whenUnsatisfiable'),
  selectorForKeys,
  ({ minDomains, whenUnsatisfiable }) =>
    refuseIf(
      minDomains !== undefined && whenUnsatisfiable !== 'DoNotSchedule',
      'is only for whenUnsatisfiable: DoNotSchedule. Set that, or remove it.',
      'minDomains',
    ),
);

export const topologySpreadConstraints = both<readonly TopologySpreadConstraint[]>(
  each(spreadConstraint),
  distinct('topologyKey', 'whenUnsatisfiable'),
);

const valuesForOperator: Limit<NodeSelectorRequirement> = ({ operator, values = [] }) => [
  ...refuseIf(/^(Not)?In$/.test(operator) && values.length === 0, `needs values under ${operator}.`),
  ...refuseIf(/Exists?$/.test(operator) && values.length > 0, `cannot have values under ${operator}. Remove them.`),
  ...refuseIf(/^[GL]t$/.test(operator) && values.length !== 1, `needs exactly one value under ${operator}.`),
];

const nodeTerm = fields<NodeSelectorTerm>({
  matchExpressions: each(
    fields(
      { key: labelKey, operator: oneOf('In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt') },
      needs('key', 'operator'),
      valuesForOperator,
    ),
  ),
  matchFields: each(
    fields({ key: oneOf('metadata.name'), operator: oneOf('In', 'NotIn') }, needs('key', 'operator'), ({ values }) =>
      refuseIf(values?.length !== 1, 'needs exactly one value.'),
    ),
  ),
});

const weight = between(1, 100);

const podTerm = fields<PodAffinityTerm>(
  {
    topologyKey: labelKey,
    namespaces: each(both(notBlank, matching(isDnsLabel, "a namespace's name"))),
    matchLabelKeys: labelKeys,
    mismatchLabelKeys: labelKeys,
  },
  needs('topologyKey'),
  selectorForKeys,
);

const podAffinity = fields<PodAffinity>({
  requiredDuringSchedulingIgnoredDuringExecution: each(podTerm),
  preferredDuringSchedulingIgnoredDuringExecution: each(fields({ weight, podAffinityTerm: podTerm })),
});

export const affinity = fields<Affinity>({
  nodeAffinity: fields({
    requiredDuringSchedulingIgnoredDuringExecution: fields(
      { nodeSelectorTerms: each(nodeTerm) },
      needs('nodeSelectorTerms'),
    ),
    preferredDuringSchedulingIgnoredDuringExecution: each(fields({ weight, preference: nodeTerm })),
  }),
  podAffinity,
  podAntiAffinity: podAffinity,
});

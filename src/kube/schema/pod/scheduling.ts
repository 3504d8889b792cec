import type * as k8s from '../../../../imports/k8s';
import { isLabelValue } from '../../names';
import type { Schema, ValueCheck } from '../schema';
import { LABEL_KEY, needed, NEEDED, oneOf, partial, textThatIs } from './build';

// What the API server demands of the fields that say where a pod runs.

export const toleration = partial<k8s.Toleration>(
  {
    key: LABEL_KEY,
    operator: oneOf('Equal', 'Exists'),
    value: textThatIs("a label's value", isLabelValue),
    effect: oneOf('NoSchedule', 'PreferNoSchedule', 'NoExecute'),
  },
  ({ key, operator, value, effect, tolerationSeconds }, flag) => {
    if (!key && operator !== 'Exists') flag([], 'has no key, so its operator must be Exists.');
    if (operator === 'Exists' && value) flag(['value'], 'cannot stand beside the operator Exists. Remove it.');
    if (tolerationSeconds !== undefined && effect !== 'NoExecute')
      flag(['tolerationSeconds'], 'is only for the effect NoExecute. Set that, or remove it.');
  },
);

const labelKeys: Schema = { items: needed(LABEL_KEY) };

const checkLabelKeys: ValueCheck<Partial<k8s.PodAffinityTerm>> = (term, flag) => {
  const { labelSelector, matchLabelKeys = [], mismatchLabelKeys = [] } = term;
  const { matchLabels = {}, matchExpressions = [] } = labelSelector ?? {};
  const taken = [...Object.keys(matchLabels), ...matchExpressions.map(({ key }) => key), ...mismatchLabelKeys];
  if (!labelSelector && matchLabelKeys.length + mismatchLabelKeys.length > 0)
    flag(['labelSelector'], 'is missing, and the label keys beside it only add to one. Set it.', 'warning');
  if (matchLabelKeys.some((key, index) => taken.includes(key) || matchLabelKeys.indexOf(key) < index))
    flag(['matchLabelKeys'], 'repeats a key that is selected by already. Remove it.', 'warning');
};

export const spreadConstraint = partial<k8s.TopologySpreadConstraint>(
  {
    topologyKey: NEEDED,
    maxSkew: { minimum: 1 },
    matchLabelKeys: labelKeys,
    minDomains: { minimum: 1 },
    whenUnsatisfiable: { enum: ['DoNotSchedule', 'ScheduleAnyway'] },
    nodeAffinityPolicy: oneOf('Honor', 'Ignore'),
    nodeTaintsPolicy: oneOf('Honor', 'Ignore'),
  },
  checkLabelKeys,
  ({ minDomains, whenUnsatisfiable }, flag) => {
    if (minDomains !== undefined && whenUnsatisfiable !== 'DoNotSchedule')
      flag(['minDomains'], 'is only for whenUnsatisfiable: DoNotSchedule. Set that, or remove it.');
  },
);

const nodeLabel = partial<k8s.NodeSelectorRequirement>(
  { key: needed(LABEL_KEY), operator: { enum: ['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt'] } },
  ({ operator, values = [] }, flag) => {
    if (/^(Not)?In$/.test(operator) && values.length === 0) flag([], `needs values under ${operator}.`);
    if (/Exists?$/.test(operator) && values.length > 0) flag([], `cannot have values under ${operator}. Remove them.`);
    if (/^[GL]t$/.test(operator) && values.length !== 1) flag([], `needs exactly one value under ${operator}.`);
  },
);

const nodeField = partial<k8s.NodeSelectorRequirement>(
  { key: { enum: ['metadata.name'] }, operator: { enum: ['In', 'NotIn'] } },
  ({ values }, flag) => {
    if (values?.length !== 1) flag([], 'needs exactly one value.');
  },
);

const nodeTerm = partial<k8s.NodeSelectorTerm>({
  matchExpressions: { items: nodeLabel },
  matchFields: { items: nodeField },
});

const podTerm = partial<k8s.PodAffinityTerm>(
  {
    topologyKey: needed(LABEL_KEY),
    namespaces: { items: { constraint: 'namespace' } },
    matchLabelKeys: labelKeys,
    mismatchLabelKeys: labelKeys,
  },
  checkLabelKeys,
);

const weight: Schema = { minimum: 1, maximum: 100 };

const podAffinity = partial<k8s.PodAffinity>({
  requiredDuringSchedulingIgnoredDuringExecution: { items: podTerm },
  preferredDuringSchedulingIgnoredDuringExecution: { items: partial({ weight, podAffinityTerm: podTerm }) },
});

export const affinity = partial<k8s.Affinity>({
  nodeAffinity: partial<k8s.NodeAffinity>({
    requiredDuringSchedulingIgnoredDuringExecution: partial({ nodeSelectorTerms: needed({ items: nodeTerm }) }),
    preferredDuringSchedulingIgnoredDuringExecution: { items: partial({ weight, preference: nodeTerm }) },
  }),
  podAffinity,
  podAntiAffinity: podAffinity,
});

import { oncePer } from '../../../data/memoize';
import { NAMESPACE_NAME_LABEL } from '../../../kube/names';
import { PEERS_KEY } from '../../../network/kinds/network-policy';
import type { Network } from '../../../network/network';
import { selectorPeers } from '../../../network/policy';
import { LabelSet } from '../../../network/sets/label-set';
import type { Rule } from '../../rule';
import { eachAuthoredRule } from './authored-rules';

/** Labels that people take for a namespace's name. */
const NAME_LIKE = /^(kubernetes\.io\/)?(name|namespace|ns)$|^metadata\.name$/;

const labelsInUse = oncePer(
  ({ parts }: Network) =>
    new Set(parts.namespaces.flatMap(({ labels }) => Object.entries(labels).map((label) => label.join('=')))),
);

export const unsetNamespaceLabel: Rule = {
  id: 'unset-namespace-label',
  severity: 'warning',
  description: `A namespace is selected by a label such as \`name\`, which exists only if someone sets it. Every namespace has \`${NAMESPACE_NAME_LABEL}\`.`,
  check: eachAuthoredRule((rule, flag, context) => {
    selectorPeers(rule).forEach(({ namespaceSelector }, index) => {
      if (!namespaceSelector?.matchExpressions && namespaceSelector?.matchLabels?.[NAMESPACE_NAME_LABEL]) return;
      const selector = LabelSet.of(namespaceSelector);
      for (const key of [...selector.terms.keys()].filter((each) => NAME_LIKE.test(each))) {
        const unset = selector.valuesOf(key)?.find((value) => !labelsInUse(context.network).has(`${key}=${value}`));
        if (unset === undefined) continue;
        flag(
          [PEERS_KEY[rule.direction], index, 'namespaceSelector'],
          `No Namespace of this render has the label ${key}: ${unset}, and Kubernetes does not set it, so the peer may match nothing. Select by ${NAMESPACE_NAME_LABEL}: ${unset}.`,
        );
      }
    });
  }),
};

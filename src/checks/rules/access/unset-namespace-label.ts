import { LabelSet } from '../../../net/label-set';
import { NAMESPACE_NAME_LABEL } from '../../../net/names';
import type { Rule } from '../../rule';
import { eachAuthoredRule, PEERS_KEY, peersOf } from './authored-rules';

/** Labels that people take for a namespace's name. */
const NAME_LIKE = /^(kubernetes\.io\/)?(name|namespace|ns)$|^metadata\.name$/;

export const unsetNamespaceLabel: Rule = {
  id: 'unset-namespace-label',
  severity: 'warning',
  description: `A namespace is selected by a label such as \`name\`, which exists only if someone sets it. Every namespace has \`${NAMESPACE_NAME_LABEL}\`.`,
  check: eachAuthoredRule((rule, flag, context) => {
    peersOf(rule).forEach(({ namespaceSelector }, index) => {
      if (!namespaceSelector?.matchExpressions && namespaceSelector?.matchLabels?.[NAMESPACE_NAME_LABEL]) return;
      const selector = LabelSet.of(namespaceSelector);
      for (const key of [...selector.terms.keys()].filter((each) => NAME_LIKE.test(each))) {
        const unset = selector.valuesOf(key)?.find((value) => {
          const { network } = context;
          const hasIt = (name: string): boolean => network.labelsOfNamespace(name)[key] === value;
          return !hasIt(value) && !network.parts.namespaces.some(({ name }) => hasIt(name));
        });
        if (unset === undefined) continue;
        flag(
          [PEERS_KEY[rule.direction], index, 'namespaceSelector'],
          `No Namespace of this render has the label ${key}: ${unset}, and Kubernetes does not set it, so the peer may match nothing. Select by ${NAMESPACE_NAME_LABEL}: ${unset}.`,
        );
      }
    });
  }),
};

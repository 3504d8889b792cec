import { renderedNamespaces, usedNamespaces } from '../../../config/namespaces';
import type { Rule } from '../../rule';
import { isChoice } from './unused-fields';

export const unusedNamespaceSetting: Rule = {
  id: 'unused-namespace-setting',
  severity: 'warning',
  description:
    'An entry of `namespaces` has labels, annotations or `prune` for a namespace that is not rendered, or has `create: false` for one that nothing uses.',
  check({ environment }, report) {
    const { namespaces, included, origin } = environment;
    if (!namespaces) return;
    const rendered = new Set(renderedNamespaces(environment));
    const used = new Set([...usedNamespaces(environment), ...included.map(({ object }) => object.metadata.namespace)]);
    for (const [name, { create, ...settings }] of Object.entries(namespaces)) {
      if (rendered.has(name)) continue;
      if (create === false && !used.has(name)) {
        report({
          place: origin('namespaces', name, 'create'),
          message: `namespaces.${name} has no effect, since nothing here is in that namespace. Check the name, or remove it.`,
        });
      }
      for (const [key, value] of Object.entries(settings)) {
        if (!isChoice(value, undefined)) continue;
        report({
          place: origin('namespaces', name, key),
          message: `namespaces.${name}.${key} has no effect, since that Namespace is not rendered from this entry. Set it where the Namespace is made, or set create to true.`,
        });
      }
    }
  },
};

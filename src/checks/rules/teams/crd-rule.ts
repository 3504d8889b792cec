import { formatPath, type Path } from '../../../data/findings/place';
import { oncePer } from '../../../data/memoize';
import { isData, isList } from '../../../data/values';
import { schemaBelow, type Schema } from '../../../kube/schema/schema';
import { isOpenClawKind } from '../../../operator/kinds';
import { specSchemaOf } from '../../../operator/release';
import { compileCel } from '../../cel';
import { objectRule, type Flag } from '../../rule';

const predicateOf = oncePer(({ rule }: { readonly rule: string }) => compileCel(rule, 'self'));

function checkRules(value: unknown, schema: Schema | undefined, path: Path, flag: Flag): void {
  if (!schema || value === null) return;
  for (const validation of schema['x-kubernetes-validations'] ?? []) {
    const predicate = predicateOf(validation);
    const result = typeof predicate === 'function' ? predicate(value) : predicate;
    if (result === false) {
      flag(
        path,
        `${formatPath(path)} breaks a rule of the CRD, so the cluster would refuse it: ${validation.message ?? validation.rule}`,
      );
    } else if (result !== true) {
      const message = `${formatPath(path)} has a rule in the CRD that only the API server can run (${result.reason}). Try it with kubectl apply --dry-run=server.`;
      flag(path, message, 'warning');
    }
  }
  const entries = isList(value) ? [...value.entries()] : isData(value) ? Object.entries(value) : [];
  for (const [step, child] of entries) checkRules(child, schemaBelow(schema, step), [...path, step], flag);
}

export const crdRule = objectRule({
  id: 'crd-rule',
  severity: 'error',
  waivable: false,
  description:
    'An object breaks a CEL rule of a CRD in `operator.crds`. It is a warning where the rule cannot be run here, as when it compares with the stored object.',
  select: ({ objects, environment }) => (environment.operator.suppliedCrds.length > 0 ? objects : []),
  check({ object }, flag, context) {
    const { operator } = context.environment;
    const schema = isOpenClawKind(object.kind) ? specSchemaOf(operator.suppliedCrds, object.kind) : undefined;
    if (schema) checkRules(context.cluster.stored(object).spec, schema, ['spec'], flag);
  },
});

import type { InstanceSpec } from '../../../../imports/openclaw';
import { within, type Located, type Path } from '../../../data/findings/place';
import { oncePer } from '../../../data/memoize';
import type { Schema } from '../../../kube/schema/schema';
import { validate } from '../../../kube/schema/validate';
import { CLUSTER_DEFAULTS_KIND, INSTANCE_KIND } from '../../../operator/kinds';
import { specWithEveryField } from '../../../operator/release';
import { copiedValues } from '../../../operator/schema/shared-fields';
import type { CheckContext } from '../../context';
import type { Rule, RuleFinding } from '../../rule';

const [INSTANCE_SPEC, DEFAULTS_SPEC] = [specWithEveryField(INSTANCE_KIND), specWithEveryField(CLUSTER_DEFAULTS_KIND)];

/** A finding about a value, with the kind of object that the operator copies the value into. */
type CopyFinding = RuleFinding & { readonly kind: string };

function validateCopies(
  { value: spec, origin }: Located<InstanceSpec>,
  specSchema: Schema,
  label: Path,
): CopyFinding[] {
  const findings: CopyFinding[] = [];
  for (const { path, value, kind, schema } of copiedValues(spec, specSchema)) {
    validate(value, schema, {
      origin: within(origin, ...path),
      label: [...label, ...path],
      report: ({ place, message, severity }) => findings.push({ kind, place, message, severity }),
    });
  }
  return findings;
}

const inInstances = oncePer(({ environment }: CheckContext) =>
  environment.instances.flatMap(({ id, spec, origin }) =>
    validateCopies({ value: spec, origin: within(origin, 'spec') }, INSTANCE_SPEC, ['spec']).map((finding) => ({
      ...finding,
      subject: id,
    })),
  ),
);

export const INVALID_VALUE_RULES: readonly Rule[] = [
  {
    id: 'invalid-pod',
    severity: 'error',
    description:
      "A field that the operator copies into the pod has a value that Kubernetes refuses there, though the instance's CRD takes it. Examples are a sidecar with no image, a variable with both `value` and `valueFrom`, a probe on a plain init container, a volume with two sources, and a toleration with an unknown effect. It is a warning where only some Kubernetes versions refuse the value. The fields of old in-tree volume drivers, such as `iscsi`, are not checked.",
    check(context, report) {
      for (const { kind, message, ...finding } of inInstances(context)) {
        const who = finding.severity === 'error' ? 'The cluster' : 'Some Kubernetes versions';
        if (kind === 'Pod') report({ ...finding, message: `${who} would refuse the pod: ${message}` });
      }
      const defaults = context.cluster.defaults;
      for (const { place, message } of defaults ? validateCopies(defaults, DEFAULTS_SPEC, []) : [])
        report({
          place,
          message: `The cluster would refuse each pod that inherits this: the cluster defaults' ${message}`,
        });
    },
  },
  {
    id: 'invalid-derived-object',
    severity: 'error',
    description:
      "A field goes into an Ingress, HTTPRoute, volume claim, PodDisruptionBudget or Role, with a value that Kubernetes refuses there. Examples are an Ingress path with no slash first, and a volume of size 0. The operator's pass ends at that object.",
    check(context, report) {
      for (const { kind, message, ...finding } of inInstances(context)) {
        if (kind !== 'Pod')
          report({ ...finding, message: `The cluster would refuse the operator's ${kind}: ${message}` });
      }
    },
  },
];

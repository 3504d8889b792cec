import { deployedSpec } from '../../build/instance';
import { narrowedKeys } from '../../build/policies/narrowing';
import type { ResolvedInstance } from '../../config/model';
import { writtenInstanceSpec } from '../../config/schema/instance';
import { formatPath, type Path } from '../../data/findings/place';
import { oncePer } from '../../data/memoize';
import { isData, isList, valueAt } from '../../data/values';
import { fieldOf, schemaAt, schemaBelow, type Schema } from '../../kube/schema/schema';
import { agentVersionOf } from '../../operator/agent';
import { isOpenClawKind } from '../../operator/kinds';
import { POLICY_FIELDS, specSchemaOf } from '../../operator/release';
import type { ReleaseRule } from '../../operator/releases/changes';
import { compareVersions, DEFAULT_VERSION, isBuiltIn, meshOf, nearestBuiltIn, RELEASES } from '../../operator/versions';
import { compileCel } from '../cel/compile';
import { instanceRule, objectRule, type Flag, type Rule } from '../rule';
import { settingsOf } from './no-effect';

const programOf = oncePer(({ rule }: { readonly rule: string }) => compileCel(rule, 'self'));

function checkRules(value: unknown, schema: Schema | undefined, path: Path, flag: Flag): void {
  if (!schema || value === null) return;
  for (const validation of schema['x-kubernetes-validations'] ?? []) {
    const program = programOf(validation);
    const result = 'test' in program ? program.test(value) : program;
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

const POLICY_ONLY = Object.values(POLICY_FIELDS).filter(({ isPolicyOnly }) => isPolicyOnly);

/** The parts of the spec that `static` renders and then takes out. */
const RENDERED_PARTS = [['security', 'networkPolicy'], POLICY_FIELDS.metricsIngress.path];

function holdsFor(rule: ReleaseRule, { operator: { release }, spec }: ResolvedInstance): boolean {
  const { changes } = release;
  if (!changes.some(({ rules }) => rules?.includes(rule)) || changes.some(({ fixes }) => fixes?.includes(rule)))
    return false;
  if (!rule.agents) return true;
  const [{ from, before }, agent] = [rule.agents, agentVersionOf(spec)];
  return (
    agent !== undefined &&
    (from === undefined || compareVersions(agent, from) >= 0) &&
    (before === undefined || compareVersions(agent, before) < 0)
  );
}

/** A rule that a release's file states, for the instances that it holds for. */
function releaseRule(rule: ReleaseRule): Rule {
  const { agents, check, ...header } = rule;
  return instanceRule({
    ...header,
    check(instance, flag, context) {
      if (holdsFor(rule, instance)) check(settingsOf(instance, context), flag, instance.operator.version);
    },
  });
}

export const RELEASE_RULES: readonly Rule[] = [
  {
    id: 'unknown-release',
    formerly: ['built-in-chart'],
    severity: 'warning',
    description:
      '`operator.version` is not a built-in release, so its pods and its NetworkPolicy are taken to be those of the nearest one below it, whose Deployment and RBAC it also gets. What is checked may not be what runs.',
    check({ environment: { operator } }, report) {
      const { version, install, suppliedCrds, origin } = operator;
      // To install such a release without its CRD files is an error already: operator-crds.
      if (isBuiltIn(version) || (install && suppliedCrds.length === 0)) return;
      const mayDropFields = suppliedCrds.length === 0 && compareVersions(version, DEFAULT_VERSION) < 0;
      const nearest = nearestBuiltIn(version);
      const chart = install
        ? ` It gets the Deployment and RBAC of chart ${nearest}: if it needs more permissions, add them through include.`
        : '';
      report({
        place: origin('version'),
        message: mayDropFields
          ? `Operator ${version} is checked against the newer CRDs of ${DEFAULT_VERSION}, so the cluster may drop a field that passes here. Name its CRD files in operator.crds.`
          : `Operator ${version} is not built in, so its pods and its policy are assumed to be those of ${nearest}.${chart} Read its release notes for other ports, then waive this.`,
      });
    },
  },
  instanceRule({
    id: 'needs-static-policy',
    severity: 'error',
    waivable: false,
    description:
      "Under `policy: operator`, an instance narrows `egress`, or sets `metricsIngress` or `allowSameNamespaceIngress` for a release that lacks it. An added policy cannot narrow the operator's, so access would stay wider than it reads.",
    check(instance, flag) {
      const { policy, egress, operator } = instance;
      if (policy !== 'operator') return;
      const deployed = deployedSpec(instance);
      for (const { path, since, policyFeature } of POLICY_ONLY) {
        if ((policyFeature && operator.release.features[policyFeature]) || valueAt(deployed, path) === undefined)
          continue;
        flag(
          ['spec', ...path],
          `spec.${path.join('.')} came with operator ${since}, and the CRD in use for ${operator.version} would drop it. Use policy: static, which renders it on any release, or upgrade the operator and its CRDs.`,
        );
      }
      for (const key of narrowedKeys(egress)) {
        flag(
          ['egress', key],
          `egress.${key} cannot narrow the policy that the operator makes. Use policy: static, or set it to anywhere.`,
        );
      }
    },
  }),
  instanceRule({
    id: 'needs-operator-policy',
    severity: 'error',
    waivable: false,
    description:
      'Under `policy: static`, `security.networkPolicy` or `metricsIngress` has a field or value from a newer release, which this package cannot render. It would reach neither the policy nor the operator.',
    check({ policy, spec }, flag) {
      if (policy !== 'static') return;
      for (const path of RENDERED_PARTS) {
        for (const [key, value] of Object.entries(valueAt(spec, path) ?? {})) {
          const field = fieldOf(schemaAt(writtenInstanceSpec, path), key);
          if (field && (field.enum?.includes(value) ?? true)) continue;
          const at = ['spec', ...path, key];
          flag(
            at,
            `${field ? 'The value of ' : ''}${formatPath(at)} is not one that policy: static can render, so it would be lost. Use policy: operator, or remove it.`,
          );
        }
      }
    },
  }),
  instanceRule({
    id: 'mesh-without-key',
    formerly: ['tailscale-without-key', 'netbird-without-key'],
    severity: 'warning',
    description:
      "Tailscale or NetBird is on and names no Secret with a key, so its sidecar cannot join the network on its own. NetBird's key must be reusable, since each new pod enrols again. For Tailscale, waive it if the login is already in the operator's Secret `NAME-ts-state`.",
    misses: RELEASES.flatMap(({ mesh }) => mesh?.secretField ?? []),
    check({ spec }, flag) {
      const mesh = meshOf(spec);
      if (!mesh || valueAt(spec, [mesh.field, mesh.secretField, 'name'])) return;
      flag(
        ['spec', mesh.field, mesh.secretField],
        `spec.${mesh.field} names no Secret in ${mesh.secretField}, so its sidecar has no key to join the ${mesh.name} network with. Name one that holds a reusable key: ${mesh.secretField}: {name: NAME}.`,
      );
    },
  }),
  objectRule({
    id: 'crd-rule',
    severity: 'error',
    waivable: false,
    description:
      'An object breaks a CEL rule of a CRD in `operator.crds`. It is a warning where the rule cannot be run here, as when it compares with the stored object.',
    select: ({ objects }) => objects,
    check({ object }, flag, { environment, cluster }) {
      const schema = isOpenClawKind(object.kind) && specSchemaOf(environment.operator.suppliedCrds, object.kind);
      if (schema) checkRules(cluster.stored(object).spec, schema, ['spec'], flag);
    },
  }),
  ...RELEASES.flatMap(({ rules = [] }) => rules.map(releaseRule)),
];

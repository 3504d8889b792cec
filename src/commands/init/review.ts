import type { Report } from '../../data/findings/finding';
import type { KubeObject } from '../../kube/object';
import { identityOf } from '../../network/model';
import { changesBetween, type EnvironmentChanges } from '../../query/changes';
import { renderEnvironment } from '../environment';
import { openProject } from '../project';
import { isMisunderstanding } from './survey';

/** Renders a new config in memory, as `synth` will, and compares its access with that of the manifests `before` it. */
export function review(config: string, before: readonly KubeObject[], report: Report): EnvironmentChanges | undefined {
  const { environments, scope } = openProject({ config }, report);
  const [only] = environments;
  if (!only) return undefined;
  const rendered = renderEnvironment(...only, scope);
  const findings = rendered.check({ previousSpecs: new Map() });
  findings.forEach(report);
  if (before.length === 0 || findings.some(isMisunderstanding)) return undefined;

  // The operator and the namespaces were in the cluster all along, whether or not the manifests show them.
  const known = new Set(before.map(identityOf));
  const presumed = rendered.objects
    .filter(({ role, object }) => (role === 'operator' || role === 'namespace') && !known.has(identityOf(object)))
    .map(({ object }) => object);
  const options = { operatorVersion: rendered.environment.operator.version };
  const after = rendered.objects.map(({ object }) => object);
  return changesBetween([...before, ...presumed], after, undefined, options);
}

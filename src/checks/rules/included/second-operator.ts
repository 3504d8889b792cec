import type { ArgoCdConfig } from '../../../../imports/config';
import { textAt, valueAt } from '../../../data/values';
import { qualifiedName, type KubeObject } from '../../../kube/object';
import { CHART_NAME } from '../../../operator/chart/installation';
import { isApplication, operatorChartPath } from '../../../operator/chart/installed';
import type { Rule } from '../../rule';

function isForThisCluster(installer: KubeObject, argocd: ArgoCdConfig | undefined): boolean {
  if (!isApplication(installer)) return valueAt(installer, ['spec', 'kubeConfig']) === undefined;
  const [server, name] = ['server', 'name'].map((key) => textAt(installer, ['spec', 'destination', key]));
  return server === undefined
    ? ['in-cluster', argocd?.destination?.name].includes(name)
    : server.startsWith('https://kubernetes.default.svc') || server === argocd?.destination?.server;
}

export const secondOperator: Rule = {
  id: 'second-operator',
  severity: 'warning',
  description:
    "An included Flux `HelmRelease` or Argo CD `Application` installs the operator's chart on a cluster whose operator this environment renders too. The two would overwrite each other's CRDs, and both would reconcile each instance.",
  check({ objects, environment }, report) {
    if (!objects.some(({ role }) => role === 'operator')) return;
    const included = objects.filter(({ role }) => role === 'included');
    const all = included.map(({ object }) => object);
    for (const { object, origin } of included) {
      const path = operatorChartPath(object, all);
      if (!path || !isForThisCluster(object, environment.argocd)) continue;
      report({
        subject: qualifiedName(object.metadata),
        place: origin(...path),
        message: `This ${object.kind} installs the chart ${CHART_NAME}, and this environment renders the operator too, so two would fight over the CRDs and each instance. Move its values to operator.values and leave it out, or set operator.install: false.`,
      });
    }
  },
};

import type { RuleFinding } from '../../checks/rule';
import { formatPath } from '../../data/findings/place';
import { series } from '../../data/findings/wording';
import { groupBy } from '../../data/groups';
import { valueAt } from '../../data/values';
import { qualifiedName, type KubeObject } from '../../kube/object';
import { namespaceOf, placedName } from '../../network/model';
import { versionOfOperator, watchedNamespaces, watches } from '../../operator/chart/installed';
import { API_VERSION, isOpenClawKind, PLURALS } from '../../operator/kinds';
import { compareVersions } from '../../operator/versions';
import { failureMessage, someOf, type Diagnosis, type Examination } from './examination';
import { covers, FORBIDDEN, type Gap, type Snapshot } from './snapshot';
import { prunedPaths } from './spec-differences';

// Whether the cluster could be read, and has the CRDs and the operator that the manifests need.

const QUESTIONS: Readonly<Record<keyof Snapshot, string>> = {
  instances: 'whether instances are missing, edited or behind',
  policies: 'whether policies are missing, edited or widen access',
  deployments: 'whether the operator runs, at which version, and what it watches',
  crds: 'whether the installed CRDs drop a field',
  clusterDefaults: 'whether a ClusterDefaults changes the instances',
  foreignPolicies: "whether a network plugin's own policies apply",
  proxies: "whether the agents' proxies are missing, edited or down",
};

function explain(reason: string, gaps: readonly Gap[]): string {
  const resources = someOf([...new Set(gaps.map(({ resource }) => resource))]);
  const namespaces = [...new Set(gaps.flatMap(({ namespace }) => namespace ?? []))];
  const what = namespaces.length > 0 ? `${resources} in ${someOf(namespaces)}` : resources;
  return reason === FORBIDDEN
    ? `This credential may not read ${what}. Grant it get and list there.`
    : `Reading ${what} failed: ${reason}. Try again.`;
}

const notChecked: Diagnosis = {
  id: 'not-checked',
  severity: 'warning',
  description: 'One kind could not be read. The finding says which question is left open.',
  examine: ({ live }) =>
    Object.entries(QUESTIONS).flatMap(([kind, question]) =>
      [...groupBy(live[kind as keyof Snapshot].gaps, ({ reason }) => reason)].map(([reason, gaps]) => ({
        message: `Could not check ${question}. ${explain(reason, gaps)}`,
      })),
    ),
};

const crdMissing: Diagnosis = {
  id: 'crd-missing',
  severity: 'error',
  description: "The cluster lacks one of the operator's three CRDs. It needs them all to start.",
  examine(examination) {
    const { committed, live, renderedOperator } = examination;
    const isUsed =
      renderedOperator !== undefined || committed.objects.some(({ object }) => object.apiVersion === API_VERSION);
    if (!isUsed || !covers(live.crds)) return [];
    const missing = Object.keys(PLURALS).filter((kind) => isOpenClawKind(kind) && !examination.installedSchema(kind));
    if (missing.length === 0) return [];
    const message = `The cluster has no CRD for ${series(missing, 'or')} in ${API_VERSION}, and the operator cannot start without all of its CRDs. Check that this is the right context, then sync them.`;
    return [{ message }];
  },
};

const crdLacksField: Diagnosis = {
  id: 'crd-lacks-field',
  severity: 'error',
  description: 'The installed CRD drops a committed field.',
  examine: (examination) =>
    examination.committed.objects.flatMap(({ object, origin }) => {
      const schema = isOpenClawKind(object.kind) ? examination.installedSchema(object.kind) : undefined;
      return (schema ? prunedPaths(object.spec, schema, ['spec']) : []).map((path) => ({
        subject: qualifiedName(object.metadata),
        place: origin(...path),
        message: `The installed CRD has no ${formatPath(path)}, so the cluster drops or refuses that field. Upgrade the CRD and apply the ${object.kind} again, or set operator.version to the installed release.`,
      }));
    }),
};

const EFFECT = 'so no change to an instance takes effect';

function stopped(deployment: KubeObject): RuleFinding {
  const subject = placedName(deployment);
  if (valueAt(deployment, ['spec', 'replicas']) === 0) {
    return { subject, message: `The operator is scaled to 0, ${EFFECT}. Scale it up, or sync its Application.` };
  }
  const failure = ['ReplicaFailure', 'Progressing'].map((type) => failureMessage(deployment, type)).find(Boolean);
  const says = failure ? ` Its Deployment says ${failure}.` : '';
  return { subject, message: `The operator has no available pod, ${EFFECT}.${says} Read its pods' events and logs.` };
}

function absent({ live: { deployments }, renderedOperator }: Examination): RuleFinding[] {
  if (deployments.gaps.length > 0) return [];
  if (covers(deployments) || renderedOperator) {
    const message = `No Deployment runs the operator, ${EFFECT}. Sync its Application, or install it.`;
    return [{ message, place: renderedOperator?.origin() }];
  }
  const read = someOf([...(deployments.only ?? [])]);
  const message = `No Deployment in ${read} runs the operator, and this credential may not look everywhere. If it runs elsewhere, set operator.namespace.`;
  return [{ severity: 'warning', message }];
}

const operatorNotRunning: Diagnosis = {
  id: 'operator-not-running',
  severity: 'error',
  description:
    'No Deployment runs the operator, or it has no available pod. It is a warning if the operator may run where the credential cannot look.',
  examine(examination) {
    if (examination.operators.length === 0) return absent(examination);
    return examination.relevantOperators.filter((each) => !valueAt(each, ['status', 'availableReplicas'])).map(stopped);
  },
};

const operatorVersionDiffers: Diagnosis = {
  id: 'operator-version-differs',
  severity: 'warning',
  description: 'The operator runs another release than the manifests are for.',
  examine: ({ relevantOperators, renderedVersion: rendered }) =>
    relevantOperators.flatMap((operator) => {
      const running = versionOfOperator(operator);
      if (!running || !rendered || compareVersions(running, rendered) === 0) return [];
      return {
        subject: placedName(operator),
        message: `The operator is at ${running} and the manifests are for ${rendered}, so its fields and its policy may differ from what was checked. Sync the operator, or set operator.version to ${running}.`,
      };
    }),
};

const namespaceNotWatched: Diagnosis = {
  id: 'namespace-not-watched',
  severity: 'error',
  description: "`--watch-namespaces` leaves out an instance's namespace.",
  examine({ instances, operators }) {
    const watched = someOf([...new Set(operators.flatMap((operator) => watchedNamespaces(operator) ?? []))]);
    return instances
      .filter(({ object }) => operators.length > 0 && !operators.some((each) => watches(each, namespaceOf(object))))
      .map(({ id, object }) => ({
        subject: id,
        message: `The operator watches only ${watched}, so it never sees an instance in ${namespaceOf(object)}. Add that namespace to watchNamespaces, and sync the operator.`,
      }));
  },
};

export const OPERATOR_DIAGNOSES: readonly Diagnosis[] = [
  notChecked,
  crdMissing,
  crdLacksField,
  operatorNotRunning,
  operatorVersionDiffers,
  namespaceNotWatched,
];

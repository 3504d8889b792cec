import type { Rule } from '../../rule';
import { applicationWithoutArgoCd } from './application-without-argocd';
import { builtInChart } from './built-in-chart';
import { emptySupplementalPolicy } from './empty-supplemental-policy';
import { hiddenDefaultImage } from './hidden-default-image';
import { ignoredDirection } from './ignored-direction';
import { ignoredIngressProtection } from './ignored-ingress-protection';
import { inertChartValue } from './inert-chart-value';
import { misnamedClusterDefaults } from './misnamed-cluster-defaults';
import { needsOperatorPolicy } from './needs-operator-policy';
import { needsStaticPolicy } from './needs-static-policy';
import { noMetricsPeer } from './no-metrics-peer';
import { operatorImageTag } from './operator-image-tag';
import { operatorNotInstalled } from './operator-not-installed';
import { selfConfigInGit } from './self-config-in-git';
import { unknownRelease } from './unknown-release';
import { unusedChartValue } from './unused-chart-value';
import { overriddenDefault } from './overridden-default';
import { unusedInstanceDefaults } from './unused-instance-defaults';
import { unusedNamespaceSetting } from './unused-namespace-setting';
import { unusedSetting } from './unused-setting';
import { unwatchedNamespace } from './unwatched-namespace';

export const NO_EFFECT_RULES: readonly Rule[] = [
  applicationWithoutArgoCd,
  builtInChart,
  emptySupplementalPolicy,
  hiddenDefaultImage,
  ignoredDirection,
  ignoredIngressProtection,
  inertChartValue,
  misnamedClusterDefaults,
  needsOperatorPolicy,
  needsStaticPolicy,
  noMetricsPeer,
  operatorImageTag,
  operatorNotInstalled,
  selfConfigInGit,
  unknownRelease,
  unusedChartValue,
  unusedInstanceDefaults,
  overriddenDefault,
  unusedNamespaceSetting,
  unusedSetting,
  unwatchedNamespace,
];

import type { Rule } from '../../rule';
import { allowlistsGrantMetrics } from './allowlists-grant-metrics';
import { apiServerUnreachable } from './api-server-unreachable';
import { backupCutOff } from './backup-cut-off';
import { cannotNarrow } from './cannot-narrow';
import { deadEndPort } from './dead-end';
import { downloadCutOff } from './download-cut-off';
import { emptyListAllowsAll } from './empty-list-allows-all';
import { everyAddress } from './every-address';
import { expect } from './expect';
import { ingressNotAdmitted } from './ingress-not-admitted';
import { invalidPolicy } from './invalid-policy';
import { metricsExposed } from './metrics-exposed';
import { noDns } from './no-dns';
import { noEgress } from './no-egress';
import { notIsolated } from './not-isolated';
import { notThePodPort } from './not-the-pod-port';
import { prometheusNotAdmitted } from './prometheus-not-admitted';
import { refusedByPeer } from './refused-by-peer';
import { selectsNothing } from './selects-nothing';
import { serviceNotAdmitted } from './service-not-admitted';
import { strayDash } from './stray-dash';
import { terminalWithoutLogin } from './terminal-without-login';
import { unsetNamespaceLabel } from './unset-namespace-label';

export const ACCESS_RULES: readonly Rule[] = [
  expect,
  invalidPolicy,
  ingressNotAdmitted,
  serviceNotAdmitted,
  deadEndPort,
  prometheusNotAdmitted,
  noEgress,
  downloadCutOff,
  refusedByPeer,
  apiServerUnreachable,
  noDns,
  notThePodPort,
  selectsNothing,
  unsetNamespaceLabel,
  backupCutOff,
  notIsolated,
  emptyListAllowsAll,
  everyAddress,
  strayDash,
  cannotNarrow,
  terminalWithoutLogin,
  metricsExposed,
  allowlistsGrantMetrics,
];

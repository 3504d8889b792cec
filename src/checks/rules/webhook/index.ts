import type { Rule } from '../../rule';
import { autoUpdateTiming } from './auto-update-timing';
import { autoscalingConflict } from './autoscaling-conflict';
import { caBundleSource } from './ca-bundle-source';
import { configSource } from './config-source';
import { containerName } from './container-name';
import { forcePaths } from './force-paths';
import { ingressWithoutHost } from './ingress-without-host';
import { ingressWithoutTls } from './ingress-without-tls';
import { latestTag } from './latest-tag';
import { noProviderKey } from './no-provider-key';
import { ollamaAsRoot } from './ollama-as-root';
import { otlpEndpoint } from './otlp-endpoint';
import { packageName } from './package-name';
import { podVolume } from './pod-volume';
import { rbacEscalation } from './rbac-escalation';
import { repeatedServicePort } from './repeated-service-port';
import { routePort } from './route-port';
import { runsAsRoot } from './runs-as-root';
import { unpinnedSidecar } from './unpinned-sidecar';
import { weakenedSecurity } from './weakened-security';
import { workspaceName } from './workspace-name';
import { workspacePath } from './workspace-path';

export const WEBHOOK_RULES: readonly Rule[] = [
  autoUpdateTiming,
  autoscalingConflict,
  caBundleSource,
  configSource,
  containerName,
  forcePaths,
  ingressWithoutHost,
  ingressWithoutTls,
  latestTag,
  noProviderKey,
  ollamaAsRoot,
  otlpEndpoint,
  packageName,
  podVolume,
  rbacEscalation,
  repeatedServicePort,
  routePort,
  runsAsRoot,
  unpinnedSidecar,
  weakenedSecurity,
  workspaceName,
  workspacePath,
];

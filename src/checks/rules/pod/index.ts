import type { Rule } from '../../rule';
import { droppedWorkspaceFiles } from './dropped-workspace-files';
import { formerRegistry } from './former-registry';
import { imageName } from './image-name';
import { INVALID_VALUE_RULES } from './invalid-values';
import { memoryTooSmall } from './memory-too-small';
import { missingKey } from './missing-key';
import { mountPathTaken } from './mount-path-taken';
import { noApiToken } from './no-api-token';
import { noDataClaim } from './no-data-claim';
import { noRole } from './no-role';
import { noServiceAccount } from './no-service-account';
import { podSecurityLevel } from './pod-security-level';
import { portTaken } from './port-taken';
import { requestAboveLimit } from './request-above-limit';
import { rootNotAllowed } from './root-not-allowed';
import { serviceAccountTakenOver } from './service-account-taken-over';
import { traefikBasicAuth } from './traefik-basic-auth';
import { workspaceFileKey } from './workspace-file-key';

export const POD_RULES: readonly Rule[] = [
  droppedWorkspaceFiles,
  formerRegistry,
  imageName,
  ...INVALID_VALUE_RULES,
  memoryTooSmall,
  missingKey,
  mountPathTaken,
  noApiToken,
  noDataClaim,
  noRole,
  noServiceAccount,
  podSecurityLevel,
  portTaken,
  requestAboveLimit,
  rootNotAllowed,
  serviceAccountTakenOver,
  traefikBasicAuth,
  workspaceFileKey,
];

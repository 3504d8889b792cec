import type { Rule } from '../../rule';
import { claimNotChanged } from './claim-not-changed';
import { emptiedMap } from './emptied-map';
import { instanceRemoved } from './instance-removed';
import { likelyRename } from './likely-rename';
import { movedFrom } from './moved-from';
import { notPruned } from './not-pruned';
import { restoreNotApplied } from './restore-not-applied';
import { seededOnce } from './seeded-once';
import { storageClassChanged } from './storage-class-changed';
import { volumeDeleted } from './volume-deleted';
import { volumeReplaced } from './volume-replaced';

export const DATA_RULES: readonly Rule[] = [
  movedFrom,
  likelyRename,
  volumeReplaced,
  volumeDeleted,
  storageClassChanged,
  claimNotChanged,
  seededOnce,
  restoreNotApplied,
  instanceRemoved,
  notPruned,
  emptiedMap,
];

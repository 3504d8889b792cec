import { tmpdir } from 'node:os';
import { inFolder } from './command';

const NOBODY = 65534;

/** Permissions do not bind root, so a test of them that runs as root gives that up for its duration. */
export function asOrdinaryUser(action: () => void) {
  const isRoot = process.geteuid?.() === 0;
  // That user may not be able to follow a relative path out of this checkout.
  inFolder(tmpdir(), () => {
    if (isRoot) process.seteuid!(NOBODY);
    try {
      action();
    } finally {
      if (isRoot) process.seteuid!(0);
    }
  });
}

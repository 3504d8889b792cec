import { displayPath } from '../../config/load/files';
import { CommandError, errorCode, errorMessage } from '../../data/findings/command-error';
import { textAt } from '../../data/values';
import { IN_WORK_FOLDER } from './work-folder';

const SYSTEM_FIXES: Readonly<Record<string, string>> = {
  ENOSPC: 'the disk is full. Free some space',
  EDQUOT: 'the disk quota is used up. Free some space',
  EACCES: 'permission was denied. Make its folder readable and writable',
  EROFS: 'the file system is read-only. Choose another folder with --out',
  ENOENT: 'it is gone, or is a link that leads nowhere. Correct that',
  ELOOP: 'it is a link that leads back to itself. Remove it',
  ENOTDIR: 'a file is in the way. Move it, or choose another folder with --out',
};

/** Turns what the system refuses in the output folder into a CommandError. */
export function usingOutput<T>(out: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    const reason = SYSTEM_FIXES[String(errorCode(error))] ?? `${errorMessage(error)}. Correct that`;
    const path = textAt(error, ['path']);
    const shown = displayPath(path?.replace(IN_WORK_FOLDER, '') ?? out);
    const where = shown === displayPath(out) ? '' : ` at ${shown}`;
    throw new CommandError(`Cannot update ${displayPath(out)}${where}: ${reason}, and run again. It is as it was.`);
  }
}

import { join, resolve } from 'node:path';
import { displayPath } from '../../config/load/files';
import { CONFIG_NAMES } from '../../config/load/find-config';
import { CommandError } from '../../data/findings/command-error';
import type { Finding, DraftFinding, Report } from '../../data/findings/finding';
import { toFindings } from '../../data/findings/to-findings';
import type { EnvironmentChanges } from '../../query/changes';
import { checkoutOf } from './git';
import { newConfig, type ConfigChoices } from './new-config';
import { review } from './review';
import { scaffold, type NewFile } from './scaffold';
import { WORKFLOW_FILE } from './workflow';
import { existingText, writeNew, type FileOutcome } from './write-files';

export interface InitResult {
  /** Empty if the inputs could not be used. */
  readonly files: readonly FileOutcome[];
  readonly notices: readonly string[];
  readonly findings: readonly Finding[];
  /** From the manifests that were given to what the new config renders. */
  readonly access?: EnvironmentChanges | undefined;
}

/** The config would include whatever has a copy's name, so that has to be the copy. */
function assertRoomFor(copies: readonly NewFile[], directory: string): void {
  const taken = copies.find(({ path, text }) => (existingText(join(directory, path)) ?? text) !== text);
  if (!taken) return;
  const shown = displayPath(join(directory, taken.path));
  throw new CommandError(`${shown} is in the way of a manifest that init would put there. Move it, and run again.`);
}

/** Starts a GitOps repository in a folder. It overwrites nothing. */
export function init(folder: string, choices: ConfigChoices): InitResult {
  const directory = resolve(folder);
  const checkout = checkoutOf(directory);
  const write = (file: NewFile): FileOutcome => writeNew(directory, file);
  const misplaced =
    checkout.prefix === ''
      ? []
      : [`GitHub runs only the workflows at a repository's root: move ${WORKFLOW_FILE} there.`];

  const existing = CONFIG_NAMES.find((name) => existingText(join(directory, name)) !== undefined);
  if (existing !== undefined) {
    const isChoosing = Object.values(choices).some((choice) => choice !== undefined);
    const unused = isChoosing
      ? ['The options that you gave were not applied. Run init in an empty folder, and merge its config.']
      : [];
    const kept = { path: join(directory, existing), created: false, advice: unused };
    return { files: [kept, ...scaffold(checkout.prefix).map(write)], notices: misplaced, findings: [] };
  }

  const drafts: DraftFinding[] = [];
  const report: Report = (draft) => drafts.push(draft);
  const made = newConfig(directory, checkout, choices, report);
  if (!made) return { files: [], notices: [], findings: toFindings(drafts) };
  assertRoomFor(made.copies, directory);
  // The config comes last, so that a run that fails half way can be repeated.
  const others = [...made.copies, ...scaffold(checkout.prefix)].map(write);
  const config = write(made.config);
  const access = review(config.path, made.before, report);
  return {
    files: [config, ...others],
    notices: [...made.notices, ...misplaced],
    findings: toFindings(drafts),
    access,
  };
}

import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type * as Glob from 'tinyglobby';
import { errorCode } from '../../data/findings/command-error';
import { inputFinding, type Report } from '../../data/findings/finding';
import { placeOfFile, type Located, type Origin } from '../../data/findings/place';
import { quote } from '../../data/findings/wording';
import { compareText } from '../../data/values';
import { objectsIn, objectsOf, type LocatedObject } from '../../kube/validate';
import {
  dependOn,
  displayPath,
  isInside,
  isSkippedName,
  MANIFEST_EXTENSION,
  mayHoldManifests,
  resolveWritten,
  whereSought,
  type FileScope,
} from './files';
import { isForKustomize } from './manifest-reader';
import { load } from './on-demand';
import { readDocuments } from './parse/read';

/**
 * The YAML and JSON files that a glob matches, and each folder or link that the search could not enter.
 * tinyglobby would pass over those in silence, though they may hold manifests. Reading one says what is wrong with it.
 */
function search(glob: string, cwd: string): string[] {
  const { globSync } = load('tinyglobby') as typeof Glob;
  const blocked: string[] = [];
  const noting = <Call extends (path: string, options: never) => unknown>(
    call: Call,
    matters: (path: string, code: unknown) => boolean,
  ): Call =>
    ((path, options) => {
      try {
        return call(path, options);
      } catch (error) {
        if (matters(path, errorCode(error)) && !isSkippedName(basename(path))) blocked.push(resolve(path));
        throw error;
      }
    }) as Call;
  const entersFolders = /\*\*|\*.*\//.test(glob);
  const fs = {
    readdirSync: noting(readdirSync, (_folder, code) => code !== 'ENOENT' && code !== 'ENOTDIR'),
    realpathSync: noting(realpathSync, (link) =>
      entersFolders ? mayHoldManifests(link) : MANIFEST_EXTENSION.test(link),
    ),
  };
  const ignore = glob.split('/').includes('node_modules') ? [] : '**/node_modules/**';
  const files = globSync(glob, { cwd, fs, ignore }).map((file) => resolve(cwd, file));
  return [...files.filter((file) => MANIFEST_EXTENSION.test(file)), ...blocked];
}

/** Where a pattern starts: all before the part that has its first wildcard. */
export const baseOf = (pattern: string, directory: string): string =>
  resolve(directory, pattern.replaceAll('\\', '/').replace(/[^/]*[*?{[(].*/s, ''));

function matches(pattern: string, { directory, excluded }: FileScope): string[] {
  // Tried as a plain path first, since a real name may hold brackets.
  const literal = resolveWritten(directory, pattern);
  const exists = existsSync(literal);
  dependOn(exists ? literal : baseOf(pattern, directory));
  if (exists && statSync(literal).isFile()) return [literal];
  const files = exists ? search('**', literal) : search(pattern.replaceAll('\\', '/'), directory);
  return files.filter((file) => !excluded.some((path) => isInside(file, path)));
}

/** Such a glob may be waiting for its first file. Any other pattern that matches nothing is a typo. */
function isGlobInFolder(pattern: string, { directory }: FileScope): boolean {
  const folder = /^([^*?{[]*\/)[^/]*\*/.exec(pattern)?.[1];
  return folder !== undefined && existsSync(resolve(directory, folder));
}

/** The files that a list of patterns names, each once and in a fixed order. */
export function matchingFiles(patterns: readonly string[], scope: FileScope, origin: Origin, report: Report): string[] {
  const [wanted, unwanted] = [new Set<string>(), new Set<string>()];
  patterns.forEach((pattern, index) => {
    const body = pattern.replace(/^!/, '');
    const files = body.trim() === '' || body.includes('\0') ? [] : matches(body, scope);
    if (files.length === 0) {
      const message = `${quote(pattern)} matches no YAML or JSON file. ${whereSought(scope.directory)}, and the output folder is never read. Correct it, or remove it.`;
      const finding = inputFinding('no-such-file', message, origin(index));
      report(isGlobInFolder(body, scope) ? { ...finding, severity: 'warning' } : finding);
    }
    for (const file of files) (body === pattern ? wanted : unwanted).add(file);
  });
  if (patterns.length > 0 && patterns.every((pattern) => pattern.startsWith('!'))) {
    const message =
      'Each of these patterns only leaves files out, so none is read. Add one that names the files to read.';
    report({ ...inputFinding('no-such-file', message, origin()), severity: 'warning' });
  }
  return [...wanted].filter((file) => !unwanted.has(file)).sort(compareText);
}

/** An entry of `objects`. A Kustomization needs no name, and being told to add one would mislead. */
export function objectsInPlace({ value, origin }: Located<unknown>, report: Report): LocatedObject[] {
  if (!isForKustomize(value) || objectsIn(value, origin, () => undefined).length > 0)
    return objectsIn(value, origin, report);
  const message = 'This is for kustomize, which is not run. Include the output of kubectl kustomize in its place.';
  report(inputFinding('invalid-value', message, origin('apiVersion')));
  return [];
}

export function objectsInFile(file: string, origin: Origin, report: Report): LocatedObject[] {
  const shown = displayPath(file);
  const documents = readDocuments(shown, report);
  if (documents?.length === 0)
    report(inputFinding('empty-file', `${shown} is empty. Export it again, or delete it.`, placeOfFile(shown)));
  const seemsForKustomize = /^kustomization\.ya?ml$/.test(basename(file)) || isForKustomize(documents?.[0]?.value);
  const isKustomization = seemsForKustomize && objectsOf(documents ?? [], () => undefined).length === 0;
  if (!isKustomization) return objectsOf(documents ?? [], report);
  const message = `${shown} is for kustomize, which is not run. Include its output, or add "!**/${basename(file)}".`;
  report(inputFinding('invalid-value', message, origin()));
  return [];
}

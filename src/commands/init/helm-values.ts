import { readDocuments } from '../../config/load/parse/read';
import { decodeText, readBytes } from '../../config/load/parse/read-text';
import { reportingUnreadable } from '../../config/load/parse/unreadable';
import { CommandError } from '../../data/findings/command-error';
import type { Report } from '../../data/findings/finding';
import { originIn, type Located, type Origin, type Place } from '../../data/findings/place';
import { isData, valueAt } from '../../data/values';

/** The line that `helm get values` starts with, with or without --all. */
const HEADING = /^(USER-SUPPLIED|COMPUTED) VALUES:[ \t]*$/m;

/** The values in a file, not checked yet. A release with none prints null. */
export function readHelmValues(file: string, report: Report): Located<unknown> {
  // The heading's line stays, empty, so that findings have the file's line numbers.
  const text = reportingUnreadable(file, report, () => decodeText(readBytes(file)).replace(HEADING, ''));
  const [first, second] = (text === undefined ? undefined : readDocuments(file, report, Buffer.from(text))) ?? [];
  if (second)
    throw new CommandError(`${file} has several documents, and values are one. For manifests, use --manifests.`);
  return { value: first?.value ?? {}, origin: originIn(first?.source) };
}

/** Values that are written as text inside a manifest. Its key stands for all of their places. */
export function valuesInText(text: string, place: Place, report: Report): Located<unknown> {
  const [first] = readDocuments('values.yaml', (finding) => report({ ...finding, place }), Buffer.from(text)) ?? [];
  return { value: first?.value ?? {}, origin: () => place };
}

/** What `helm --set NAME=TEXT` gives. Undefined if it sets a list, or an item of one. */
export function setValue(name: string, text: string, place: Place, isText = false): Located<unknown> | undefined {
  if (name.includes('[') || text.startsWith('{')) return undefined;
  const leaf: unknown = !isText && /^(true|false|null|0|-?[1-9]\d*)$/.test(text) ? JSON.parse(text) : text;
  const keys = name.split(/(?<!\\)\./).map((key) => key.replaceAll('\\.', '.'));
  return { value: keys.reduceRight((inner, key) => ({ [key]: inner }), leaf), origin: () => place };
}

/** A null stays, unlike in a merge with the chart's defaults: it has yet to remove one of those. */
function overlaid(below: unknown, above: unknown): unknown {
  if (!isData(below) || !isData(above)) return above;
  const changed = Object.entries(above).map(([key, value]) => [key, overlaid(valueAt(below, [key]), value)]);
  return { ...below, ...Object.fromEntries(changed) };
}

/** Several sets of values as one. A later one wins. */
export function layered(...layers: readonly Located<unknown>[]): Located<unknown> {
  const origin: Origin = (...path) =>
    (layers.findLast(({ value }) => valueAt(value, path) !== undefined) ?? layers.at(-1))?.origin(...path) ?? { path };
  return { value: layers.map(({ value }) => value).reduce(overlaid, {}), origin };
}

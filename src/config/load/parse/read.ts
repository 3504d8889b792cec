import type { Report } from '../../../data/findings/finding';
import { announce } from '../../../data/findings/progress';
import { parseJson } from './json';
import { decodeText, parsing, readBytes, type ParsedDocument } from './text';
import { parseYaml } from './yaml';

/** Parsing this much takes about half a second. */
const LONG_TEXT = 4_000_000;

/**
 * The documents of a YAML or JSON file, less the empty ones. Undefined, with a finding, if it cannot be parsed.
 * `bytes` is for a file that is not on disk, such as one from a Git revision.
 */
export function readDocuments(file: string, report: Report, bytes?: Uint8Array): ParsedDocument[] | undefined {
  return parsing(file, report, () => {
    const text = decodeText(bytes ?? readBytes(file));
    announce(`reading ${file}`, text.length > LONG_TEXT);
    const documents = /\.json$/i.test(file) ? [parseJson(file, text)] : parseYaml(file, text, report);
    return documents.filter(({ value }) => value !== null && value !== undefined);
  });
}

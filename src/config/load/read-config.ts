import type { Report } from '../../data/findings/finding';
import { inputFinding } from '../../data/findings/input-rules';
import { originIn, type Located } from '../../data/findings/place';
import { textAt } from '../../data/values';
import { displayPath } from './files';
import type { ParsedDocument } from './parse/document';
import { readDocuments } from './parse/read';
import { reportingUnreadable } from './parse/unreadable';
import { runScript, SCRIPT_EXTENSION } from './script';

function readData(file: string, report: Report): ParsedDocument | undefined {
  const documents = readDocuments(file, report);
  if (!documents) return undefined;
  const [first = { value: {}, source: { file, locate: () => undefined } }, second] = documents;
  const kind = textAt(first.value, ['kind']);
  if (kind !== undefined) {
    const message = `This is a manifest of kind ${kind}, not a config. Name it under include in a config, or run: cdk8s-openclaw init`;
    report(inputFinding('parse-error', message, { source: first.source, path: ['kind'] }));
    return undefined;
  }
  if (second) {
    const place = { source: second.source, path: Object.keys(second.value ?? {}).slice(0, 1) };
    report(
      inputFinding(
        'parse-error',
        'A config is one document, and this is a second. Join them, or move manifests to include.',
        place,
      ),
    );
  }
  return first;
}

/** The config in a file, not checked yet. Undefined, with a finding, if it cannot be read. */
export function readConfig(file: string, report: Report, library?: object): Located<unknown> | undefined {
  const shown = displayPath(file);
  const document = SCRIPT_EXTENSION.test(file)
    ? reportingUnreadable(shown, report, () => runScript(file, library))
    : readData(shown, report);
  return document && { value: document.value, origin: originIn(document.source) };
}

import type { Source } from '../../../data/findings/place';

/** One document of a file, not yet checked. */
export interface ParsedDocument {
  readonly value: unknown;
  readonly source: Source;
}

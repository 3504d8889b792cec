/** Bounds on input, far above real use, past which a file is refused at once in place of running out of memory. */
export const LIMITS = {
  fileBytes: 256 * 1024 * 1024,
  depth: 100,
  /** Aliases may expand a file to this many values, or to `aliasFactor` times those written if that is more. */
  aliasValues: 1_000_000,
  aliasFactor: 100,
} as const;

export type PathStep = string | number;
export type Path = readonly PathStep[];

export interface Position {
  readonly line: number;
  readonly column: number;
}

/** `file` is set where that may be another than the source's, as for a value that a script imports. */
export type FilePosition = Position & { readonly file?: string };

/** One document of an input file. Positions are worked out on demand, since a clean run needs none. */
export interface Source {
  readonly file: string;
  /** Where the path is written, or else its nearest parent. */
  locate(path: Path): FilePosition | undefined;
}

/** Where a value was written. Props given to a construct have a path and no source. */
export interface Place {
  readonly source?: Source | undefined;
  readonly path: Path;
  /** Known outright for text that could not be parsed, which has no path. */
  readonly position?: Position | undefined;
}

/** Maps a path inside some value to the place where the user wrote it. */
export type Origin = (...path: PathStep[]) => Place;

/** A value, with the way back to where its parts were written. */
export interface Located<T> {
  readonly value: T;
  readonly origin: Origin;
}

/** A place's file and line, as far as they are known. */
export function whereWritten({ source, path, position }: Place): Partial<FilePosition> {
  return {
    ...(source && { file: source.file }),
    ...(position ?? (path.length > 0 ? source?.locate(path) : undefined)),
  };
}

/** A file in which no line can be named. */
export const wholeFile = (file: string): Source => ({ file, locate: () => undefined });

export const placeOfFile = (file: string): Place => ({ source: wholeFile(file), path: [] });

export function originIn(source: Source | undefined): Origin {
  return (...path) => ({ source, path });
}

export function within(origin: Origin, ...prefix: PathStep[]): Origin {
  return (...path) => origin(...prefix, ...path);
}

/** The items of the list at a path, each with its own path. */
export function withPaths<T>(list: readonly T[] = [], ...path: PathStep[]): [Path, T][] {
  return list.map((item, index) => [[...path, index], item]);
}

export function isWithin(path: Path, outer: Path): boolean {
  return outer.every((step, index) => path[index] === step);
}

/** `spec.env[0].name`, with brackets around a key that a dot would garble. */
export function formatPath(path: Path): string {
  return path
    .map((step, index) => {
      if (typeof step === 'number') return `[${step}]`;
      if (!/^[\w$-]+$/.test(step)) return `[${JSON.stringify(step)}]`;
      return index === 0 ? step : `.${step}`;
    })
    .join('');
}

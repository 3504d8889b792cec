const MAX_STEM_LENGTH = 40;

/** Some words as the short name of a policy. */
export function asLabel(words: string): string {
  return words
    .toLowerCase()
    .slice(0, MAX_STEM_LENGTH)
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/-$/, '');
}

/** A name, with a number after it if it is taken. */
export function freeName(stem: string, isTaken: (name: string) => boolean): string {
  let name = stem;
  for (let count = 2; isTaken(name); count++) name = `${stem}-${count}`;
  return name;
}

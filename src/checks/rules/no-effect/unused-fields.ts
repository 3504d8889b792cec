import { isDeepStrictEqual } from 'node:util';
import { formatPath, type Path } from '../../../data/findings/place';
import { isData, isList } from '../../../data/values';
import { fieldOf, type Schema } from '../../../kube/schema/schema';
import type { Field, FieldTable, Unread, WrittenField } from '../../../operator/fields/field';

export interface UnusedField extends Unread {
  readonly path: Path;
}

/** False for a default or an empty value: an export is full of those, and an empty list clears an inherited one. */
export function isChoice(value: unknown, schema: Schema | undefined): boolean {
  if (value === undefined || value === null || value === '' || isDeepStrictEqual(value, schema?.default)) return false;
  // An empty item, such as an egress rule, means something.
  if (isList(value)) return value.some((item) => isDeepStrictEqual(item, {}) || isChoice(item, schema?.items));
  if (!isData(value)) return value !== false || schema?.default !== undefined;
  return Object.entries(value).some(([key, child]) => !schema?.properties || isChoice(child, fieldOf(schema, key)));
}

function whyUnread<S>({ unless }: Field<S>, settings: S, written: WrittenField): Unread | undefined {
  for (const condition of unless) {
    const unread = condition(settings, written);
    if (unread) return unread;
  }
  return undefined;
}

/** The chosen fields that the table says are not read. Of a map that is not read, the map alone is listed. */
export function unusedFields<S>(root: object, schema: Schema, table: FieldTable<S>, settings: S): UnusedField[] {
  const unused: UnusedField[] = [];
  const descend = (field: Field<S>, parent: unknown, parentSchema: Schema | undefined, at: Path): void => {
    if (isList(parent)) parent.forEach((item, index) => descend(field, item, parentSchema?.items, [...at, index]));
    if (!isData(parent)) return;
    for (const key in parent) {
      const child = field.fields && Object.hasOwn(field.fields, key) ? field.fields[key] : field.eachKey;
      const value = parent[key];
      if (!child || value === undefined) continue;
      const hasParts = (child.fields ?? child.eachKey) !== undefined;
      if (child.unless.length === 0 && !hasParts) continue;
      const path = [...at, key];
      const schema = fieldOf(parentSchema, key);
      const unread = whyUnread(child, settings, { path, value, parent, parentSchema });
      if (!unread && hasParts) descend(child, value, schema, path);
      if (unread && (unread.evenAsDefault ?? isChoice(value, schema))) unused.push({ path, ...unread });
    }
  };
  descend({ fields: table, unless: [] }, root, schema, []);
  return unused;
}

export function describeUnused({ path, reason, fix = 'Change that, or remove it.' }: UnusedField): string {
  return `${formatPath(path)} has no effect ${reason}. ${fix}`;
}

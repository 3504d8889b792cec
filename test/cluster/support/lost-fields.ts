/** Where what was read back lacks or changed something that was written. What the server added does not count. */
export function lostFields(written: any, live: any, path = ''): string[] {
  if (written === null || typeof written !== 'object') {
    return written === live ? [] : [`${path}: ${JSON.stringify(written)} became ${JSON.stringify(live)}`];
  }
  const isSameShape = Array.isArray(written) ? live?.length === written.length : live && typeof live === 'object';
  if (!isSameShape) return [`${path}: ${JSON.stringify(written)} became ${JSON.stringify(live)}`];
  return Object.entries(written).flatMap(([key, value]) =>
    lostFields(value, Object.hasOwn(live, key) ? live[key] : undefined, `${path}.${key}`),
  );
}

/** The value under a key, made and kept on first use. */
export function cached<K, V>(
  map: { has(key: K): boolean; get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: (key: K) => V,
): V {
  let value = map.get(key);
  if (value === undefined && !map.has(key)) map.set(key, (value = make(key)));
  return value as V;
}

/** A function that runs once for each object, such as one that builds an index. The result lives as long as the object. */
export function oncePer<K extends object, V>(make: (key: K) => V): (key: K) => V {
  const results = new WeakMap<K, V>();
  return (key) => cached(results, key, make);
}

const MAX_REMEMBERED = 10_000;

/** A pure function of a text, which answers from memory: a fleet repeats the same few names, ranges and quantities. */
export function remembering<V>(compute: (text: string) => V): (text: string) => V {
  const results = new Map<string, V>();
  return (text) => {
    if (results.size > MAX_REMEMBERED) results.clear();
    return cached(results, text, compute);
  };
}

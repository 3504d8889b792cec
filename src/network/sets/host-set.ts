const ANY_DEPTH = '**';

/** Whether a DNS label with wildcards matches a text. A `*` in the text is matched only by a `*` in the pattern. */
function matches(pattern: string, text: string): boolean {
  const [head = '', ...parts] = pattern.split('*');
  const tail = parts.pop();
  if (tail === undefined) return pattern === text;
  let at = head.length;
  for (const part of parts) {
    at = text.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return text.startsWith(head) && text.endsWith(tail) && at <= text.length - tail.length;
}

/** The host names that one pattern matches: `*` is any text within a label, and a leading `**` one label or more. */
export class HostSet {
  /** The labels run from the top-level domain down. */
  private constructor(private readonly labels: readonly string[]) {}

  /** Case and a final dot mean nothing. */
  static of(pattern: string): HostSet {
    return new HostSet(pattern.toLowerCase().replace(/\.$/, '').split('.').reverse());
  }

  covers(other: HostSet): boolean {
    return String(this.intersect(other)) === String(other);
  }

  /**
   * Undefined if they share no name. Two labels of which neither covers the other, such as `a*` and `*b`, count as
   * sharing none.
   */
  intersect(other: HostSet): HostSet | undefined {
    const shared: string[] = [];
    for (let depth = 0; ; depth++) {
      const [mine, theirs] = [this.labels[depth], other.labels[depth]];
      if (mine === undefined || theirs === undefined) return mine === theirs ? new HostSet(shared) : undefined;
      if (mine === ANY_DEPTH) return new HostSet([...shared, ...other.labels.slice(depth)]);
      if (theirs === ANY_DEPTH) return new HostSet([...shared, ...this.labels.slice(depth)]);
      if (matches(mine, theirs)) shared.push(theirs);
      else if (matches(theirs, mine)) shared.push(mine);
      else return undefined;
    }
  }

  /** A name of one label ends in a dot, which tells it from a namespace. */
  toString(): string {
    const text = this.labels.toReversed().join('.');
    return this.labels.length > 1 || text === ANY_DEPTH ? text : `${text}.`;
  }
}

/** A test of whether any of the sets covers a given one. Plain names are looked up, so that a long list stays fast. */
export function anyCovers(sets: readonly HostSet[]): (other: HostSet) => boolean {
  const names = new Set(sets.map(String));
  const patterns = sets.filter((set) => String(set).includes('*'));
  return (other) => names.has(String(other)) || patterns.some((pattern) => pattern.covers(other));
}

/** Whether it matches every name, as a lone `*` does in Cilium. */
export const isEveryHost = (hosts: HostSet): boolean => String(hosts) === '**';

/** Whether it is under a domain that no public DNS has, so that its addresses are private ones. */
export const isPrivateHost = (hosts: HostSet): boolean =>
  /\.(internal|local|localdomain|home\.arpa)$/.test(String(hosts));

/** Whether every name of it is under a domain that someone has registered, and none spells out an address. */
export const isPublicHost = (hosts: HostSet): boolean =>
  /(^|\.)[^.*]+\.[^.*]+$/.test(String(hosts)) && !isPrivateHost(hosts) && !/\d+([.-]\d+){3}/.test(String(hosts));

/** Whether the cluster's own DNS answers for a name. `domain` is `cluster.domain`. */
export function isClusterName(name: string, domain = 'cluster.local'): boolean {
  return ['svc', 'cluster.local', domain].some((suffix) => name.endsWith(`.${suffix}`));
}

import type { Schema } from '../../../src/kube/schema/schema';

/** Values that fit a format, by the name of its constraint. */
const FITTING: Record<string, unknown[]> = {
  accessMode: ['ReadWriteOnce', 'ReadWriteMany'],
  cidr: ['10.0.0.0/8', '0.0.0.0/0', '192.0.2.7/32', 'fd00::/8'],
  cron: ['0 2 * * *'],
  goDuration: ['1h', '10m'],
  hostname: ['agent.example.com'],
  imageDigest: [`sha256:${'0'.repeat(64)}`],
  ipBlock: [{ cidr: '10.0.0.0/8', except: ['10.1.0.0/16'] }, { cidr: '::/0' }, { cidr: '192.0.2.0/24' }],
  policyPort: [{ port: 80 }, { port: 'http', protocol: 'UDP' }, { port: 80, endPort: 90 }, { protocol: 'SCTP' }],
  protocol: ['TCP', 'UDP', 'SCTP'],
  quantity: ['500m', '1Gi', '2'],
  scrapeDuration: ['30s'],
  selectorRequirement: [
    { key: 'app', operator: 'In', values: ['web'] },
    { key: 'example.com/tier', operator: 'DoesNotExist' },
  ],
};

const WORDS = ['web', 'data', 'cache', 'tools', 'edge', 'queue', 'store', 'index'];

const STRAY_TEXT = ['', ' ', '*', '80', 'tcp', 'Web', '-a', 'a/b/c', 'a'.repeat(64), '10.0.0.1', '10.1.2.3/8', '1x'];
const STRAY_NUMBERS = [0, -1, 1.5, 70_000, 2 ** 31, 2 ** 53];
const STRAY = [...STRAY_TEXT, ...STRAY_NUMBERS, true, null, [], {}, [{}], [null], { stray: 'x' }];

/** Seeded random values of a schema, and ways to spoil them. */
export class Samples {
  constructor(private state: number) {}

  /** Follows the schema, with a few of the optional fields at each level. */
  of(schema: Schema): any {
    const { constraint, properties, additionalProperties: values, items, anyOf, type } = schema;
    const fitting = schema.enum ?? (constraint && FITTING[constraint]);
    if (fitting) return structuredClone(this.pick(fitting));
    if (anyOf) return this.of(this.pick(anyOf));
    if (items) return Array.from({ length: 1 + this.below(2) }, () => this.of(items));
    if (properties) {
      const optional = Array.from({ length: 1 + this.below(3) }, () => this.pick(Object.keys(properties)));
      const keys = new Set([...(schema.required ?? []), ...optional]);
      return Object.fromEntries([...keys].map((key) => [key, this.of(properties[key]!)]));
    }
    if (type === 'object') return { [this.pick(WORDS)]: this.of(typeof values === 'object' ? values : {}) };
    if (type === 'boolean') return this.below(2) === 0;
    if (type === 'integer' || type === 'number') return (schema.minimum ?? 1) + this.below(50);
    return this.pick(WORDS);
  }

  /** A copy with one slip of the kind that people make. It may still be valid. */
  mutated(value: object) {
    const root = structuredClone(value);
    const [parent, key] = this.pick(slotsOf(root));
    const old = parent[key];
    const slips = [
      () => (parent[key] = structuredClone(this.pick(STRAY))),
      () => (parent[key] = this.pick<unknown>(typeof old === 'number' ? STRAY_NUMBERS : STRAY_TEXT)),
      () => (parent[key] = Array.isArray(old) ? Array(this.pick([2, 3, 21])).fill(old[0]) : [old]),
      () => (Array.isArray(parent) ? parent.splice(Number(key), 1) : delete parent[key]),
      () => (Array.isArray(parent) ? parent.push(old) : (parent[this.pick([`${key}s`, key.toUpperCase(), '*'])] = old)),
    ];
    this.pick(slips)();
    return root;
  }

  private pick<T>(choices: readonly T[]) {
    return choices[this.below(choices.length)]!;
  }

  private below(limit: number) {
    this.state = (this.state * 48_271) % (2 ** 31 - 1);
    return this.state % limit;
  }
}

const slotsOf = (value: any): [any, string][] =>
  value && typeof value === 'object'
    ? Object.keys(value).flatMap((key): [any, string][] => [[value, key], ...slotsOf(value[key])])
    : [];

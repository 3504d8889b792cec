import fc from 'fast-check';
import { expect, test } from 'vitest';
import { connections } from '../../src/network/connections';
import { diff } from '../../src/network/diff/diff';
import { Network } from '../../src/network/network';
import { readParts } from '../../src/network/read-parts';
import { ask } from '../../src/query/answer';
import { anyClusterPolicy, anyParts, PORTS, probe } from './arbitraries';
import { naiveAllows } from './naive';

const check = (property, numRuns = 150) => fc.assert(property, { seed: 13, numRuns });

const tiered = fc.tuple(anyParts, fc.array(anyClusterPolicy, { minLength: 1, maxLength: 3 })).map(([parts, all]) => ({
  ...parts,
  ordered: all.map((each, index) => ({ ...each, spec: { ...each.spec, priority: 9 - index } })),
}));

const networkOf = ({ ordered, ...parts }: any) =>
  new Network({ ...parts, policies: readParts([...parts.policies, ...ordered]).policies });

const pairsOf = (ends) => ends.flatMap((from) => ends.filter((to) => to !== from).map((to) => [from, to]));
const nameOf = ({ namespace, name }) => `${namespace}/${name}`;

const listed = (rows, from, to) =>
  PORTS.filter(({ protocol, port }) =>
    rows.some(
      (row) =>
        row.from === nameOf(from) &&
        row.to === nameOf(to) &&
        row.allowed[protocol].some(([a, b]) => a <= port && port <= b),
    ),
  );

test('deny, pass and priority agree with a naive evaluator, in verdicts and in the list of connections', () => {
  check(
    fc.property(tiered, probe, (parts, stranger) => {
      const network = networkOf(parts);
      const rows = connections(network);
      for (const [from, to] of pairsOf([...parts.workloads, stranger])) {
        const expected = PORTS.filter((port) => naiveAllows(parts, from, to, port));
        const allowed = network.portsBetween(from, to);
        expect(PORTS.filter((port) => allowed.has(port))).toEqual(expected);
        if (from.name && to.name) expect(listed(rows, from, to)).toEqual(expected);
      }
    }),
  );
});

test('a diff lists exactly what workloads gain when an ordered policy comes or goes, or a namespace is relabelled', () => {
  check(
    fc.property(tiered, anyParts, fc.boolean(), (one, { namespaces }, relabel) => {
      const other = relabel ? { ...one, namespaces } : { ...one, ordered: one.ordered.slice(1) };
      const { gained, lost } = diff(networkOf(one), networkOf(other));
      for (const [rows, before, after] of [
        [gained, one, other],
        [lost, other, one],
      ]) {
        for (const [from, to] of pairsOf(one.workloads)) {
          const expected = PORTS.filter(
            (port) => naiveAllows(after, from, to, port) && !naiveAllows(before, from, to, port),
          );
          expect(listed(rows, from, to)).toEqual(expected);
        }
      }
    }),
  );
});

test('the answer for every pod fits each pod that is tried, and lists exactly the workloads that get in', () => {
  const seen = new Set<string>();
  check(
    fc.property(tiered, fc.array(probe, { minLength: 6, maxLength: 6 }), (parts, strangers) => {
      const question = { from: { namespaceSelector: {} }, to: 'a/one', port: '80-80' };
      const { extent, open } = ask({ network: networkOf(parts) }, question);
      if (extent === 'unknown') return;
      seen.add(extent);
      expect(open.length > 0).toBe(extent !== 'none');
      const getsIn = (pod) => naiveAllows(parts, pod, parts.workloads[0], { protocol: 'TCP', port: 80 });
      const others = parts.workloads.slice(1);
      for (const pod of [...others, ...strangers.filter(({ namespace }) => namespace !== 'c')])
        expect([getsIn(pod) ? 'all' : 'none', 'some']).toContain(extent);
      const admitted = others.filter((pod) => open.some(({ from }) => from === nameOf(pod)));
      expect(admitted).toEqual(others.filter(getsIn));
    }),
    60,
  );
  expect([...seen].sort()).toEqual(['all', 'none', 'some']);
});

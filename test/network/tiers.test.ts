import fc from 'fast-check';
import { expect, test } from 'vitest';
import { connections } from '../../src/network/connections';
import { diff } from '../../src/network/diff/diff';
import { Network } from '../../src/network/network';
import { portsBetween } from '../../src/network/ports-between';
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
        expect(PORTS.filter((port) => portsBetween(network, from, to).has(port))).toEqual(expected);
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

test('what is denied to every pod is denied to any pod that is tried', () => {
  check(
    fc.property(tiered, fc.array(probe, { minLength: 6, maxLength: 6 }), (parts, strangers) => {
      const answer: any = ask(
        { network: networkOf(parts) },
        { from: { namespaceSelector: {} }, to: 'a/one', port: '80-80' },
      );
      const tried = strangers
        .filter((pod) => pod.namespace !== 'c')
        .map((pod) => naiveAllows(parts, pod, parts.workloads[0], { protocol: 'TCP', port: 80 }));
      if (answer.extent !== 'some') expect(tried).not.toContain(answer.extent === 'none');
    }),
    60,
  );
});

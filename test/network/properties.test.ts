import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAddress } from '../../src/kube/cidr';
import { connections } from '../../src/network/connections';
import { diff } from '../../src/network/diff/diff';
import { readNetworkPolicy } from '../../src/network/kinds/network-policy';
import { DIRECTIONS } from '../../src/network/model';
import { ADDRESSES, anyParts, anyPolicy, nearbyParts, PORTS, probe } from './arbitraries';
import { naiveAllows } from './naive';
import { networkOfParts } from './networks';

const check = (property, numRuns = 200) => fc.assert(property, { seed: 5, numRuns });

const nameOf = (end) => (typeof end === 'string' ? end : `${end.namespace}/${end.name}`);

function covers(written: string, end) {
  if (typeof end !== 'string') return written === nameOf(end);
  const [first, last] = written.split('-').map(parseAddress);
  const { family, value } = parseAddress(end)!;
  return first?.family === family && first.value <= value && value <= last!.value;
}

function listed(rows, from, to) {
  const matching = rows.filter((row) => covers(row.from, from) && covers(row.to, to));
  return PORTS.filter(({ protocol, port }) =>
    matching.some(({ allowed }) => allowed[protocol].some(([first, last]) => first <= port && port <= last)),
  );
}

const naivePorts = (parts, from, to) => PORTS.filter((port) => naiveAllows(parts, from, to, port));

const pairs = (workloads, others) =>
  workloads.flatMap((one) =>
    others
      .filter((other) => other !== one)
      .flatMap((other) => [
        [one, other],
        [other, one],
      ]),
  );

/** The ports that the later network opens between two ends of it, and the earlier one does not. */
function naiveGain(before, after, from, to) {
  const earlier = (end) => (end.name ? before.workloads.find(({ name }) => name === end.name) : end);
  const existed = earlier(from) && earlier(to);
  return naivePorts(after, from, to).filter(
    (port) => !existed || !naiveAllows(before, earlier(from), earlier(to), port),
  );
}

test('a verdict agrees with a naive evaluator', () => {
  const asEnd = (end) => {
    if (typeof end !== 'string') return end;
    const { family, value } = parseAddress(end)!;
    return { family, first: value, last: value };
  };
  check(
    fc.property(anyParts, probe, fc.constantFrom(...ADDRESSES), (parts, stranger, address) => {
      const network = networkOfParts(parts);
      for (const [from, to] of pairs(parts.workloads.slice(0, 2), [...parts.workloads, stranger, address])) {
        const allowed = network.portsBetween(asEnd(from), asEnd(to));
        expect(PORTS.filter((port) => allowed.has(port))).toEqual(naivePorts(parts, from, to));
      }
    }),
  );
});

test('the list of connections agrees with a naive evaluator, whole and for one workload', () => {
  check(
    fc.property(anyParts, (parts) => {
      const network = networkOfParts(parts);
      const rows = connections(network);
      for (const [from, to] of pairs(parts.workloads, [...parts.workloads, ...ADDRESSES])) {
        expect(listed(rows, from, to)).toEqual(naivePorts(parts, from, to));
      }
      const own = rows.filter(({ from, to }) => from === 'a/one' || to === 'a/one');
      expect(connections(network, parts.workloads[0])).toEqual(own);
    }),
  );
});

test('a network does not differ from itself, however its policies are ordered and written', () => {
  const oneRuleEach = ({ spec, ...policy }) => {
    const policyTypes = spec.policyTypes ?? (spec.egress?.length ? ['Ingress', 'Egress'] : ['Ingress']);
    const rules = DIRECTIONS.flatMap((direction) => (spec[direction] ?? []).map((rule) => ({ [direction]: [rule] })));
    return [{}, ...rules].map((rule) => ({ ...policy, spec: { podSelector: spec.podSelector, policyTypes, ...rule } }));
  };
  check(
    fc.property(anyParts, (parts) => {
      for (const policies of [parts.policies, parts.policies.flatMap(oneRuleEach).reverse()]) {
        expect(Object.values(diff(networkOfParts(parts), networkOfParts({ ...parts, policies }))).flat()).toEqual([]);
      }
    }),
  );
});

test('a diff is the mirror of its reverse', () => {
  check(
    fc.property(nearbyParts, ([before, after]) => {
      const forward = diff(networkOfParts(before), networkOfParts(after));
      expect(diff(networkOfParts(after), networkOfParts(before))).toMatchObject({
        gained: forward.lost,
        lost: forward.gained,
        added: forward.removed,
        removed: forward.added,
        lostIsolation: forward.gainedIsolation,
        gainedIsolation: forward.lostIsolation,
      });
    }),
  );
});

test('a diff lists exactly what workloads gain and lose with each other and with addresses', () => {
  check(
    fc.property(nearbyParts, ([older, newer]) => {
      const { gained, lost } = diff(networkOfParts(older), networkOfParts(newer));
      for (const [rows, before, after] of [
        [gained, older, newer],
        [lost, newer, older],
      ]) {
        for (const [from, to] of pairs(after.workloads, [...after.workloads, ...ADDRESSES])) {
          expect(listed(rows, from, to)).toEqual(naiveGain(before, after, from, to));
        }
      }
    }),
    400,
  );
});

test('a diff is not empty when a workload gains or loses access with a pod that is in no manifest', () => {
  check(
    fc.property(nearbyParts, fc.array(probe, { minLength: 8, maxLength: 8 }), ([older, newer], strangers) => {
      const { gained, lost, removed } = diff(networkOfParts(older), networkOfParts(newer));
      // A policy that leaves with its only workload is told by that removal.
      fc.pre(removed.length === 0);
      for (const [rows, before, after] of [
        [gained, older, newer],
        [lost, newer, older],
      ]) {
        if (rows.length > 0) continue;
        expect(pairs(after.workloads, strangers).flatMap(([from, to]) => naiveGain(before, after, from, to))).toEqual(
          [],
        );
      }
    }),
    1000,
  );
});

test('adding a policy over pods that are isolated already never loses access', () => {
  check(
    fc.property(anyParts, anyPolicy, (parts, extra) => {
      const { ingress, egress } = readNetworkPolicy(extra);
      const policyTypes = [ingress && 'Ingress', egress && 'Egress'].filter(Boolean);
      const policies = [...parts.policies, { ...extra, spec: { podSelector: extra.spec.podSelector, policyTypes } }];
      const { lost } = diff(
        networkOfParts({ ...parts, policies }),
        networkOfParts({ ...parts, policies: [...policies, extra] }),
      );
      expect(lost).toEqual([]);
    }),
  );
});

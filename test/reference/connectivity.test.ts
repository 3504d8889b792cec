import { expect, test } from 'vitest';
import { parseAddress } from '../../src/kube/cidr';
import { connections } from '../../src/network/connections';
import { Network } from '../../src/network/network';
import { readParts } from '../../src/network/read-parts';
import { sharedLines } from '../support/shared';

const cases = sharedLines('reference/connectivity/cases.jsonl');

const rangeOf = (end: string) => (end.includes('/') ? undefined : end.split('-').map((at) => parseAddress(at)!.value));

/** Ranges can be split in many ways, so each is cut at every point where a range of either answer starts or ends. */
function meaning(rows, cuts: bigint[]) {
  const pieces = (end: string) => {
    const range = rangeOf(end);
    return range ? cuts.filter((cut) => range[0] <= cut && cut <= range[1]).map(String) : [end];
  };
  return rows
    .flatMap(({ from, to, allowed }) =>
      pieces(from).flatMap((a) =>
        pieces(to).map((b) => JSON.stringify([a, b, allowed.TCP, allowed.UDP, allowed.SCTP])),
      ),
    )
    .sort();
}

test('there are cases to compare with', () => {
  expect(cases.length).toBeGreaterThan(50);
});

test.each(cases)('$case has the connections that netpol-analyzer finds', (peer) => {
  const objects = [
    ...peer.namespaces.map((metadata) => ({ apiVersion: 'v1', kind: 'Namespace', metadata })),
    ...peer.pods.map(({ ports, ...metadata }) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata,
      spec: { containers: [{ ports }] },
    })),
    ...peer.policies,
  ];
  const ipv4 = connections(new Network(readParts(objects))).filter(({ from, to }) => !`${from}${to}`.includes(':'));
  const ranges = [...ipv4, ...peer.connections].flatMap(({ from, to }) => [rangeOf(from), rangeOf(to)]);
  const cuts = [...new Set(ranges.flatMap((range) => (range ? [range[0], range[1] + 1n] : [])))];
  expect(meaning(ipv4, cuts)).toEqual(meaning(peer.connections, cuts));
});

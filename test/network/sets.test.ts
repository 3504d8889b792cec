import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { AddressSet, formatRange } from '../../src/network/sets/address-set';
import { LabelSet, PodSet } from '../../src/network/sets/pod-set';
import { PortSet } from '../../src/network/sets/port-set';
import { podLabels, podSelector } from './arbitraries';
import { app, NAME } from './networks';

describe('a port set', () => {
  test('joins ranges that touch, but never across protocols', () => {
    const set = PortSet.unionOf([PortSet.of('TCP', 80), PortSet.of('TCP', 81, 65535), PortSet.of('UDP', 1)]);
    expect(set.toJSON()).toEqual({ TCP: [[80, 65535]], UDP: [[1, 1]], SCTP: [] });
  });

  test('is cut and intersected at inclusive ends', () => {
    const range = PortSet.of('TCP', 80, 90);
    expect(String(range.subtract(PortSet.of('TCP', 81, 89)))).toBe('80, 90');
    expect(String(range.intersect(PortSet.of('TCP', 90, 100)))).toBe('90');
    expect(range.overlaps(PortSet.of('UDP', 80, 90))).toBe(false);
  });

  test('has a short text', () => {
    const mixed = PortSet.unionOf([PortSet.every('SCTP'), PortSet.of('UDP', 53), PortSet.of('TCP', 8000, 8100)]);
    expect([mixed, PortSet.ALL, PortSet.NONE].map(String)).toEqual(['8000-8100, 53/UDP, all/SCTP', 'all', 'none']);
  });
});

describe('an address set', () => {
  test('keeps the families apart', () => {
    expect(AddressSet.ALL.ranges().map(formatRange)).toEqual([
      '0.0.0.0-255.255.255.255',
      '::-ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff',
    ]);
    expect(AddressSet.ofCidrs(['0.0.0.0/0']).overlaps(AddressSet.ofCidrs(['::/0']))).toBe(false);
  });

  test('is written as the fewest CIDRs', () => {
    expect(AddressSet.ALL.cidrs()).toEqual(['0.0.0.0/0', '::/0']);
    expect(AddressSet.ofCidrs(['10.128.0.0/9', '10.0.0.0/9']).cidrs()).toEqual(['10.0.0.0/8']);
    const holed = AddressSet.ofCidrs(['fd00::/126']).subtract(AddressSet.ofCidrs(['fd00::1/128']));
    expect(holed.cidrs()).toEqual(['fd00::/128', 'fd00::2/127']);
  });
});

describe('a label set', () => {
  const setOf = (operator: string, values?: string[], key = 'app') =>
    LabelSet.of({ matchExpressions: [{ key, operator, values }] });

  test.each([
    ['In', ['b', 'a'], 'app in (a,b)', [true, false, false]],
    ['NotIn', ['a'], 'app!=a', [false, true, true]],
    ['Exists', undefined, 'app', [true, true, false]],
    ['DoesNotExist', undefined, '!app', [false, false, true]],
  ])('reads %s as Kubernetes does', (operator, values, text, matches) => {
    const set = setOf(operator, values);
    expect([{ app: 'a' }, { app: 'c' }, {}].map((labels) => set.matches(labels))).toEqual(matches);
    expect(String(set)).toBe(text);
  });

  test('does not take an inherited property for a label', () => {
    expect(setOf('Exists', undefined, 'constructor').matches({})).toBe(false);
  });

  test('leaves, after a subtraction, each remaining map of labels in exactly one part', () => {
    const property = fc.property(podSelector, podSelector, podLabels, (first, second, labels: any) => {
      const [a, b] = [LabelSet.of(first as any), LabelSet.of(second as any)];
      expect(a.subtract(b).filter((part) => part.matches(labels))).toHaveLength(
        Number(a.matches(labels) && !b.matches(labels)),
      );
    });
    fc.assert(property, { seed: 5, numRuns: 1000 });
  });

  test('reads as a namespace and its pods in a pod set', () => {
    const web = LabelSet.of(app('web'));
    const sets = [
      PodSet.ALL,
      ...PodSet.split(setOf('In', ['b', 'a'], NAME), web),
      ...PodSet.split(setOf('In', ['x'], 'team'), web),
    ];
    expect(sets.map(String)).toEqual(['*', 'a:app=web', 'b:app=web', '*{team=x}:app=web']);
  });
});

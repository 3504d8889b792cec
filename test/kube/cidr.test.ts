import { expect, test } from 'vitest';
import { formatAddress, parseAddress, parseCidr } from '../../src/kube/cidr';

test.each([
  ['10.0.0.1', '10.0.0.1'],
  ['::', '::'],
  ['2001:0DB8:0:0:1:0:0:1', '2001:db8::1:0:0:1'],
  ['1:0:2:3:4:5:6:7', '1:0:2:3:4:5:6:7'],
  ['::ffff:1.2.3.4', '::ffff:102:304'],
  ['::1.2.3.4', '::102:304'],
])('%s is the address %s', (written, usual) => {
  expect(formatAddress(parseAddress(written)!)).toBe(usual);
});

test.each([
  '010.0.0.1/32',
  '0x0a.0.0.1/32',
  '10.1/16',
  '167772161/32',
  '10.0.0.0/08',
  '10.0.0.0/33',
  'fe80::1%eth0/128',
  '::ffff:01.2.3.4/128',
  '00001::/16',
  '1:2:3:4::5:6:7:8/128',
])('%s is refused, as Kubernetes refuses it', (text) => {
  expect(parseCidr(text)).toBeUndefined();
});

import { subset } from 'semver';
import { expect, test } from 'vitest';
import { packages } from '../../package-lock.json';
import { engines, peerDependencies } from '../../package.json';

/** This package is CommonJS, and some of its dependencies are ES modules. */
const CAN_REQUIRE_ES_MODULES = '^20.19.0 || >=22.12.0';

test('every Node that engines allows is one that each runtime dependency allows', () => {
  const installed = Object.entries<any>(packages).filter(
    ([path, { dev }]) => path !== '' && (!dev || Object.hasOwn(peerDependencies, path.replace('node_modules/', ''))),
  );
  const ranges = installed.flatMap(([path, each]) => (each.engines?.node ? [[path, each.engines.node]] : []));

  expect(ranges.map(([path]) => path)).toContain('node_modules/cdk8s');
  expect(ranges.filter(([, range]) => !subset(engines.node, range))).toEqual([]);
});

test('every Node that engines allows can require an ES module', () => {
  expect(subset(engines.node, CAN_REQUIRE_ES_MODULES)).toBe(true);
});

import { join } from 'node:path';
import { expect, it } from 'vitest';
import { listAccess } from '../../src/access/listing';
import { networkOf } from '../../src/access/network';
import { connections } from '../../src/reach/connections';
import { loadManifestSet } from '../../src/render/manifest-set';
import { tempFolder } from '../support/command';
import { sharedLines } from '../support/shared';

// connectivity.test.ts compares the evaluator with the peer. This shows that no case is refused or changed on its way in.
it.each(sharedLines('reference/connectivity/cases.jsonl'))(
  'access gives the same answer from a file: $case',
  ({ namespaces, pods, policies }) => {
    const items = [
      ...namespaces.map((metadata: any) => ({ apiVersion: 'v1', kind: 'Namespace', metadata })),
      ...pods.map(({ ports, ...metadata }: any) => ({
        apiVersion: 'v1',
        kind: 'Pod',
        metadata,
        spec: { containers: [{ name: 'main', ports }] },
      })),
      ...policies,
    ];
    const folder = tempFolder({ 'case.json': { apiVersion: 'v1', kind: 'List', items } });
    const { world } = loadManifestSet({ paths: [join(folder, 'case.json')] });
    expect(listAccess(world).connections).toEqual(connections(networkOf(items)));
  },
);

import { join } from 'node:path';
import { expect, it } from 'vitest';
import { loadManifestSet } from '../../src/commands/manifest-set';
import { connections } from '../../src/network/connections';
import { networkOf } from '../support/network';
import { listAccess } from '../../src/query/listing';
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
    const { network } = loadManifestSet({ paths: [join(folder, 'case.json')] });
    expect(listAccess(network).connections).toEqual(connections(networkOf(items)));
  },
);

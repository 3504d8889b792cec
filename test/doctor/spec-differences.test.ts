import { expect, it } from 'vitest';
import { differingPaths, prunedPaths } from '../../src/commands/doctor/spec-differences';
import { formatPath } from '../../src/data/findings/place';
import { instanceSpec } from '../../src/operator/schema/instance-spec';

const sidecar = (more: object) => ({ sidecars: [{ name: 'proxy', ...more }] });
const limits = (quantities: object) => sidecar({ resources: { limits: quantities } });
const egressTo = (peer: object) => ({ security: { networkPolicy: { additionalEgress: [{ to: [peer] }] } } });
const fieldRef = (more: object) => ({
  env: [{ name: 'A', valueFrom: { resourceFieldRef: { resource: 'x', ...more } } }],
});

it.each([
  ['defaults below an empty map', {}, { image: { tag: 'latest' }, storage: { persistence: { enabled: true } } }],
  [
    'a default inside a list',
    sidecar({ ports: [{ containerPort: 80 }] }),
    sidecar({ ports: [{ containerPort: 80, protocol: 'TCP' }], resources: {} }),
  ],
  ['a false that the operator left out', sidecar({ stdin: false }), sidecar({})],
  ['a quantity in its shortest form', limits({ cpu: '1000m', memory: '1024Mi' }), limits({ cpu: '1', memory: '1Gi' })],
  ['the zero that Go writes for no quantity', fieldRef({}), fieldRef({ divisor: '0' })],
])('%s is no difference', (_, written, live) => {
  expect(differingPaths(written, live, instanceSpec)).toEqual([]);
});

it.each([
  ['image.tag', {}, { image: { tag: 'nightly' } }],
  ['security.networkPolicy.enabled', { security: { networkPolicy: { enabled: false } } }, {}],
  ['sidecars[0].securityContext.runAsUser', sidecar({}), sidecar({ securityContext: { runAsUser: 0 } })],
  ['sidecars[0].resources.limits.memory', limits({ memory: '1G' }), limits({ memory: '1Gi' })],
  ['config.raw.tools.exec', { config: { raw: { tools: { exec: false } } } }, { config: { raw: { tools: {} } } }],
  [
    'security.networkPolicy.additionalEgress[0].to[0].namespaceSelector',
    egressTo({ podSelector: {} }),
    egressTo({ podSelector: {}, namespaceSelector: {} }),
  ],
  ['skills', { skills: ['a'] }, { skills: ['a', 'b'] }],
])('%s differs', (path, written, live) => {
  expect(differingPaths(written, live, instanceSpec).map(formatPath)).toEqual([path]);
});

it('a CRD prunes what it lacks, at any depth, and nothing in a free-form field or a map', () => {
  const spec = {
    ...sidecar({ newer: 1 }),
    networking: { metricsIngress: { from: 'None' } },
    config: { raw: { any: { thing: [{ at: 'all' }] } } },
    workspace: { initialFiles: { 'a.md': '' } },
  };
  expect(prunedPaths(spec, instanceSpec).map(formatPath)).toEqual(['sidecars[0].newer', 'networking.metricsIngress']);
});

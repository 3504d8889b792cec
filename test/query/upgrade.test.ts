import { describe, expect, it } from 'vitest';
import { diff } from '../../src/index';
import { tempFolder } from '../support/command';
import { renderEnv, support } from '../support/render';
import { tcp } from './manifests';

const METRICS = tcp([9090, 9090]);
const listing = { security: { networkPolicy: { allowedIngressNamespaces: ['monitoring'] } } };

const rendered = (version: string, spec: object, policy: string) =>
  renderEnv({ operator: { version }, instances: [support(spec, { policy })] }).files;

function diffAcross(before: Record<string, string>, after: Record<string, string>) {
  const below = (folder: string, files: Record<string, string>) =>
    Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]);
  const folder = tempFolder(Object.fromEntries([...below('old', before), ...below('new', after)]));
  return diff(`${folder}/old`, `${folder}/new`);
}

describe('diff across an upgrade of the operator', () => {
  it('shows that in operator mode the allowlists lose the metrics port, though the instance is the same', () => {
    const [before, after] = ['0.38.3', '0.39.0'].map((version) => rendered(version, listing, 'operator'));

    expect(diffAcross(before!, after!)).toMatchObject({
      gained: [],
      lost: [{ from: 'monitoring', to: 'agents/support', allowed: METRICS }],
    });
    expect(diffAcross(after!, before!)).toMatchObject({
      gained: [{ from: 'monitoring', to: 'agents/support', allowed: METRICS }],
      lost: [],
    });
  });

  it('shows what the new fields gain and lose', () => {
    const spec = {
      security: { networkPolicy: { allowSameNamespaceIngress: false } },
      networking: { metricsIngress: { from: 'AllowedPeers', allowedNamespaces: ['agents', 'monitoring'] } },
    };

    expect(diffAcross(rendered('0.38.3', {}, 'operator'), rendered('0.40.0', spec, 'operator'))).toMatchObject({
      gained: [{ from: 'monitoring', to: 'agents/support', allowed: METRICS }],
      lost: [{ from: 'agents', to: 'agents/support', allowed: tcp([18790, 18790], [18794, 18794]) }],
    });
  });

  it('shows no change in static mode', () => {
    const [before, after] = ['0.38.3', '0.40.0'].map((version) => rendered(version, listing, 'static'));

    expect(diffAcross(before!, after!)).toMatchObject({ gained: [], lost: [] });
  });
});

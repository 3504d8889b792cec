import { expect, it } from 'vitest';
import { renderEnv } from '../support/render';

it("writes no empty list in the operator's objects, since the API server would drop it", () => {
  const { files } = renderEnv({ operator: { values: { crds: { install: false } } } });
  expect(Object.keys(files)).toContain('prod/manifests/platform/operator/rbac.yaml');
  expect(Object.values(files).flatMap((text) => text.match(/\w+: \[\]/g) ?? [])).toEqual([]);
});

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { planFolder } from '../../src/commands/output/plan';
import { previousRender } from '../../src/commands/output/previous-render';
import { renderEnvironment } from '../../src/commands/project';
import { originIn } from '../../src/data/findings/place';
import { check, synth } from '../../src/index';
import { plan } from '../../src/plan/plan';
import { tempFolder } from '../support/command';
import { support } from '../support/render';

const fleet = (first: object = {}) => ({
  operator: { install: false },
  instances: Array.from({ length: 20 }, (_, index) => support(index === 0 ? first : {}, { name: `n${index}` })),
});

function rendered(prod: object) {
  const folder = tempFolder({ 'openclaw.config.json': { environments: { prod } } });
  expect(synth({ config: folder }).ok).toBe(true);
  return folder;
}

/** The objects of an environment, and those that it replaces in the output of `fleet()`. */
function overFleet(value: object) {
  const directory = rendered(fleet());
  const { objects, files } = renderEnvironment(
    'prod',
    { value, origin: originIn(undefined) },
    { directory, excluded: [] },
  );
  return { objects, previous: previousRender(objects, planFolder(join(directory, 'dist'), 'prod', files)) };
}

it('is not parsed when nothing changes', () => {
  const { objects, previous } = overFleet(fleet());
  expect(previous).toBe(objects);
});

it('is parsed and compared only for the object that differs', () => {
  const { objects, previous } = overFleet(fleet({ skills: ['maps'] }));
  const parsed = previous.filter(({ object }) => !objects.some((each) => each.object === object));
  expect(parsed).toMatchObject([{ object: { kind: 'OpenClawInstance', metadata: { name: 'n0' } } }]);
  const change = plan({ objects: previous }, { objects });
  expect([change.objects.length, change.owners.length, change.removed.length]).toEqual([1, 1, 0]);
});

it.each(['env: 7', 'workspace: { additionalWorkspaces: [null] }', 'sidecars: text', 'a: ['])(
  'is replaced after it was edited to have %s',
  (line) => {
    const folder = rendered(fleet());
    const file = join(folder, 'dist/prod/manifests/workloads/agents/n0.yaml');
    writeFileSync(file, `${readFileSync(file, 'utf8')}  ${line}\n`);
    expect(check({ config: folder }).ok).toBe(true);
  },
);

import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { API_GROUP, INSTANCE_KIND } from '../../src/operator/kinds';
import { PHASES } from '../../src/operator/schema/first-release';
import { ROOT } from '../support/command';

const LUA = process.env.LUA ?? 'lua';
const patch = parse(readFileSync(join(ROOT, 'argocd/argocd-cm.patch.yaml'), 'utf8'));
const script = patch.data[`resource.customizations.health.${API_GROUP}_${INSTANCE_KIND}`];

function toLua(value: any): string {
  if (typeof value !== 'object') return JSON.stringify(value);
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${entries.map(([key, item]) => (Array.isArray(value) ? '' : `${key} = `) + toLua(item)).join(', ')}}`;
}

/** Runs the check with `obj` as its only global, and no methods on strings, on Lua 5.1 or later. */
function health(status: object | undefined, generation = 2) {
  const input = `
    local source, globals = [==[${script}]==], { obj = ${toLua({ metadata: { generation }, status })} }
    local check = setfenv and setfenv(assert(loadstring(source)), globals) or assert(load(source, "check", "t", globals))
    debug.setmetatable("", nil)
    local result = check()
    io.write(result.status, "|", result.message)`;
  const { error, stdout, stderr } = spawnSync(LUA, ['-'], { input, encoding: 'utf8' });
  if (error) throw new Error(`Cannot run ${LUA}. Install Lua 5.1 or later, and put lua on PATH or its path in LUA.`);
  expect(stderr).toBe('');
  const [state, message] = stdout.split('|');
  return { status: state, message };
}

const EXPECTED = {
  Pending: 'Progressing',
  Provisioning: 'Progressing',
  Running: 'Healthy',
  Degraded: 'Degraded',
  Failed: 'Degraded',
  Terminating: 'Progressing',
  BackingUp: 'Progressing',
  Restoring: 'Progressing',
  Updating: 'Progressing',
  Suspended: 'Healthy',
};

test.each(PHASES)('the phase %s has its health once the operator has seen the spec', (phase) => {
  expect(health({ phase, observedGeneration: 2 })).toEqual({ status: EXPECTED[phase], message: phase });
});

test.each(PHASES.filter((phase) => phase !== 'Failed'))('%s is Progressing while observedGeneration lags', (phase) => {
  expect(health({ phase, observedGeneration: 1 })).toEqual({
    status: 'Progressing',
    message: expect.stringContaining('generation 2'),
  });
});

test("a failure shows at once, with the Ready condition's message", () => {
  const conditions = [
    { type: 'Ready', message: 'cannot create Role' },
    { type: 'StorageReady', message: 'bound' },
  ];
  expect(health({ phase: 'Failed', conditions })).toEqual({ status: 'Degraded', message: 'cannot create Role' });
});

test('a suspended instance is Progressing until its pod has stopped', () => {
  const conditions = [{ type: 'StatefulSetReady', reason: 'StatefulSetScalingDown' }];
  expect(health({ phase: 'Suspended', observedGeneration: 2, conditions }).status).toBe('Progressing');
});

test.each([undefined, {}, { phase: 'Running' }, { observedGeneration: 2 }, { observedGeneration: 2, phase: 'Novel' }])(
  'the status %j is not taken for healthy',
  (status) => expect(health(status).status).toBe('Progressing'),
);

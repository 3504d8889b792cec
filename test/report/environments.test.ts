import { expect, it } from 'vitest';
import { check } from '../../src/index';
import { tempFolder } from '../support/command';

const ENVIRONMENT =
  '{ operator: { install: false }, instances: [{ name: a, namespace: b, spec: { image: { tag: latest } } }] }';

function endings(environments: string) {
  const { findings } = check({ config: tempFolder({ 'openclaw.config.yaml': `environments:\n${environments}` }) });
  return findings.filter(({ rule }) => rule === 'latest-tag').map(({ message }) => / This is in .*/.exec(message)?.[0]);
}

it('gives once what several environments find in one place, and names them', () => {
  expect(endings(`  prod: &all ${ENVIRONMENT}\n  staging: *all\n`)).toEqual([' This is in prod and staging.']);
});

it('names the environment of a finding that repeats in another place, and of no other', () => {
  expect(endings(`  prod: ${ENVIRONMENT}\n  staging: ${ENVIRONMENT}\n`)).toEqual([
    ' This is in prod.',
    ' This is in staging.',
  ]);
  expect(endings(`  prod: ${ENVIRONMENT}\n  staging: {}\n`)).toEqual([undefined]);
});

import { describe, expect, test } from 'vitest';
import config from '../openclaw.config';
import { render } from '../src/index';
import { ROOT } from './support/command';
import { objectsIn } from './support/render';

const { files, findings } = render(config, { directory: ROOT });

test('the config raises no error and no warning', () => {
  expect(findings.filter(({ severity }) => severity !== 'info')).toEqual([]);
});

// A change to the infrastructure shows here as a diff. `npm test -- -u` accepts it.
describe('the rendered files', () => {
  test('are these', () => {
    expect(Object.keys(files)).toMatchSnapshot();
  });

  // The CRDs are most of the bytes, and change only with the operator. `synth --check` covers them.
  test.each(Object.keys(files).filter((path) => !path.includes('customresourcedefinition.')))('%s', (path) => {
    expect(files[path]).toMatchSnapshot();
  });

  test('hold no empty list and no null', () => {
    const isDropped = (value: unknown): boolean =>
      value === null ||
      (typeof value === 'object' &&
        ((Array.isArray(value) && value.length === 0) || Object.values(value).some(isDropped)));

    expect(Object.keys(files).filter((path) => objectsIn(files[path]!).some(isDropped))).toEqual([]);
  });
});

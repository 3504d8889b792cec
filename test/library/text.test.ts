import { App } from 'cdk8s';
import { expect, it } from 'vitest';
import { readDocuments } from '../../src/config/load/parse/read';
import { Instance } from '../../src/index';
import AWKWARD from '../support/awkward-strings.json';
import { support } from '../support/render';
import { newChart } from './app';

/** `config.raw` as it is read back from what cdk8s writes, or the message that stopped the synthesis. */
function synthesised(raw: object) {
  const app = new App();
  new Instance(newChart({}, app), 'Support', support({ config: { raw } }));
  try {
    const documents = readDocuments('out.yaml', () => undefined, Buffer.from(app.synthYaml()))!;
    return { raw: (documents.at(-1)!.value as any).spec.config.raw };
  } catch (error: any) {
    return { refusal: error.message };
  }
}

it('keeps nulls and empty collections in config.raw', () => {
  const raw = { gone: null, list: [null], none: [], empty: {} };
  expect(synthesised(raw)).toEqual({ raw });
});

it('writes no null for a field that is not set, and no alias for a value that is used twice', () => {
  const app = new App();
  const shared = { a: 1 };
  new Instance(newChart({}, app), 'Support', support({ config: { raw: { one: shared, two: shared } } }));
  expect(app.synthYaml()).not.toMatch(/null|[&*]a\d/);
});

it('keeps each awkward string, as a value and as a key, or refuses it', () => {
  const raws = AWKWARD.flatMap((text) => [{ text }, { [text]: 1 }]);
  const outcomes = raws.map((given) => ({ given, ...synthesised(given) }));
  for (const { given, raw, refusal } of outcomes) {
    if (refusal) expect(refusal).toMatch(/spec\.config\.raw.* holds text that cdk8s would write/s);
    else expect(JSON.stringify(raw)).toBe(JSON.stringify(given));
  }
  expect(outcomes.filter(({ refusal }) => refusal).length).toBeLessThan(raws.length / 5);
});

it.each(['0o17', '\ta\nb\n', 'a\u0085b', 'a\u2028b', 'a\u007fb', '+argocd:skip-file-rendering'])(
  'refuses %j, which would not reach the cluster as it is',
  (text) => expect(synthesised({ text }).refusal).toContain('spec.config.raw.text'),
);

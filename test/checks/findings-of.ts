import { expect, it } from 'vitest';
import { renderEnv, support } from '../support/render';

/** An environment with agents/support, and no operator to render. */
export const withInstance = (spec: object = {}, more: object = {}, environment: object = {}) => ({
  operator: { install: false },
  instances: [support(spec, more)],
  ...environment,
});

/** An environment that includes these objects. */
export const including = (objects: object[], environment: object = withInstance()) => ({ ...environment, objects });

export const manifest = (apiVersion: string, kind: string, name: string, more: object = {}, namespace = 'agents') => ({
  apiVersion,
  kind,
  metadata: { name, ...(namespace && { namespace }) },
  ...more,
});

export function findingsOf({ objects, ...environment }: any) {
  if (!objects) return renderEnv(environment).findings;
  return renderEnv({ ...environment, include: ['more.json'] }, { 'more.json': objects }).findings;
}

/** The two kinds of test that every rule has. */
export function testsOf(rule: string) {
  return {
    /** One finding of the rule, at a path that ends so. */
    finds(behaviour: string, environment: object, severity: string, path: string, words = '') {
      it(`finds ${behaviour}`, () => {
        const found = findingsOf(environment).filter((finding) => finding.rule === rule);
        expect(found.map((each) => [each.severity, each.path?.slice(-path.length)])).toEqual([[severity, path]]);
        expect(found[0]?.message).toContain(words);
      });
    },
    /** No finding of the rule, and no invalid input that would have kept it from looking. */
    accepts(behaviour: string, environment: object) {
      it(`accepts ${behaviour}`, () => {
        const telling = [rule, 'invalid-value', 'unknown-field', 'missing-field'];
        expect(findingsOf(environment).filter((finding) => telling.includes(finding.rule))).toEqual([]);
      });
    },
  };
}

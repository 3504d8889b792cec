import { expect } from 'vitest';
import { renderEnv, support } from './render';

const SUPPORT_PODS = { matchLabels: { 'app.kubernetes.io/name': 'openclaw', 'app.kubernetes.io/instance': 'support' } };

/** A hand-written policy, on the pods of agents/support unless `spec` selects others. */
export const policy = (spec: object, name = 'by-hand', namespace = 'agents') => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  metadata: { name, namespace },
  spec: { podSelector: SUPPORT_PODS, ...spec },
});

export const inNamespace = (name: string) => ({
  namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } },
});
export const from = (namespace: string, port: number) => ({ from: [inNamespace(namespace)], ports: [{ port }] });
export const to = (namespace: string, port: number) => ({ to: [inNamespace(namespace)], ports: [{ port }] });

/** Renders agents/support beside included objects. */
export const withIncluded = (items: object[], spec: object = {}, environment: object = {}) =>
  renderEnv(
    { instances: [support(spec)], include: ['more.yaml'], ...environment },
    { 'more.yaml': { apiVersion: 'v1', kind: 'List', items } },
  );

/** What one rule says. Any other error fails the test, so that silence cannot come from a broken input. */
export function messagesOf(result: ReturnType<typeof renderEnv>, rule: string) {
  expect(result.findings.filter((each) => each.severity === 'error' && each.rule !== rule)).toEqual([]);
  return result.of(rule).map(({ message }) => message);
}

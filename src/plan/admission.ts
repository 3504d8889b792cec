import { isDeepStrictEqual } from 'node:util';
import { listAt, textAt, valueAt } from '../data/values';
import { groupOf, isCrd, isNamespace, POD_SECURITY_LABEL, type KubeObject } from '../kube/object';
import { isProtected, perObject, perRemoved, type EffectReader, type ObjectChange } from './change';
import { newAmong, onlyIf, type Outcome } from './effect';

// What the API server does to an object before it stores it: Pod Security, webhooks and admission policies.

const LEVELS = ['privileged', 'baseline', 'restricted'];

const levelOf = (namespace: KubeObject | undefined): string | undefined =>
  textAt(namespace, ['metadata', 'labels', POD_SECURITY_LABEL]);

function podSecurity({ object, earlier }: ObjectChange): string[] {
  const [was, is] = [earlier, object].map(levelOf);
  // With no label, the cluster's default holds, and that may be stricter.
  if (was === undefined) return onlyIf(is === 'privileged', 'The Namespace now admits privileged pods.');
  return onlyIf(
    LEVELS.indexOf(is ?? 'privileged') < LEVELS.indexOf(was),
    `The Namespace's Pod Security level falls from ${was} to ${is ?? 'privileged'}.`,
  );
}

/** What decides which objects a webhook gets, and where they go. */
const REACH = ['name', 'rules', 'clientConfig', 'namespaceSelector', 'objectSelector', 'matchConditions'];

const webhooksOf = (object: KubeObject | undefined): readonly unknown[] => listAt(object, ['webhooks']);

const namesOf = (webhooks: readonly unknown[]): string[] => webhooks.flatMap((each) => textAt(each, ['name']) ?? []);

function hasNewWebhook({ object, earlier }: ObjectChange): boolean {
  const isSame = (a: unknown, b: unknown): boolean =>
    REACH.every((key) => isDeepStrictEqual(valueAt(a, [key]), valueAt(b, [key])));
  return webhooksOf(object).some((webhook) => !webhooksOf(earlier).some((former) => isSame(webhook, former)));
}

function validatingWebhooks(change: ObjectChange): string[] {
  const [before, after] = [webhooksOf(change.earlier), webhooksOf(change.object)];
  const binding = (webhooks: readonly unknown[]): string[] =>
    namesOf(webhooks.filter((each) => textAt(each, ['failurePolicy']) !== 'Ignore'));
  return [
    ...onlyIf(hasNewWebhook(change), 'A new or changed webhook sees objects as they are applied, and may refuse them.'),
    ...newAmong(namesOf(before), namesOf(after)).map((name) => `The webhook ${name} no longer checks objects.`),
    ...newAmong(binding(before), binding(after))
      .filter((name) => namesOf(after).includes(name))
      .map((name) => `The webhook ${name} now admits an object when it fails.`),
  ];
}

function conversionWebhook({ object, earlier }: ObjectChange): string[] {
  const [was, is] = [earlier, object].map((each) => valueAt(each, ['spec', 'conversion', 'webhook', 'clientConfig']));
  return onlyIf(
    is !== undefined && !isDeepStrictEqual(was, is),
    "A new or changed conversion webhook sees the CRD's objects, and may rewrite them.",
  );
}

const isAdmission = (object: KubeObject): boolean => groupOf(object) === 'admissionregistration.k8s.io';

const validates = (object: KubeObject): boolean => isAdmission(object) && object.kind.startsWith('Validating');

function changedObject(change: ObjectChange): string[] {
  const { object, earlier } = change;
  const { kind } = object;
  if (isNamespace(object)) return podSecurity(change);
  if (isCrd(object)) return conversionWebhook(change);
  if (!isAdmission(object)) return [];
  if (kind === 'ValidatingWebhookConfiguration') return validatingWebhooks(change);
  if (kind === 'MutatingWebhookConfiguration')
    return onlyIf(hasNewWebhook(change), 'A new or changed webhook may rewrite objects as they are applied.');
  if (isDeepStrictEqual(object.spec, earlier?.spec)) return [];
  return validates(object)
    ? onlyIf(earlier, `The ${kind} changes, and may admit objects that it refused.`)
    : [`A new or changed ${kind} may rewrite objects as they are applied.`];
}

const deletedObject = (object: KubeObject): Outcome[] =>
  onlyIf(validates(object) && !isProtected(object), {
    paths: [],
    message: `The ${object.kind} is deleted, and no longer checks objects.`,
  });

export const ADMISSION: EffectReader = {
  id: 'admission-changed',
  kind: 'privilege',
  fields: /^(spec|webhooks)|pod-security/,
  reads: [perObject(changedObject), perRemoved(deletedObject)],
};

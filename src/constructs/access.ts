import type { Construct } from 'constructs';
import { baseObject, ownAccessObjects, supplementalObjects } from '../build/access-objects';
import { instanceHeader } from '../build/instance';
import { listsHosts } from '../build/policies/hosts/host-lists';
import { resolveAddedPolicies } from '../config/instance';
import { isPolicyEnabled } from '../operator/policy';
import type { Props } from './props';
import { Recorder } from './recorder';
import type { InstanceRecord, PolicyRecord } from './records';

/** Gives an instance an ApiObject for each policy and part of a proxy that its outline has. */
export function declareAccess({ construct, outline }: InstanceRecord): void {
  if (!outline) return;
  const recorder = Recorder.of(construct);
  for (const { id, header } of ownAccessObjects(outline)) recorder.manifest(construct, id, header);
  if (!outline.former) return;
  recorder.manifest(construct, 'FormerBase', baseObject(outline.former).header);
  recorder.manifest(construct, 'FormerResource', instanceHeader(outline.former.name, outline.namespace));
}

/** Records a policy that a construct adds to an instance, and gives that construct the policy's ApiObjects. */
export function addPolicy(
  construct: Construct,
  record: Omit<PolicyRecord, 'kind' | 'construct'> & { readonly props: Props },
): void {
  const { instance, props, path, isConnection } = record;
  const recorder = Recorder.of(instance?.construct ?? construct);
  recorder.add({ ...record, kind: 'policy', construct });
  instance?.policies.push(construct);
  const owner = construct.node.path;
  const written = { value: props.value, origin: props.origin, path, isConnection, owner, instance: instance?.id };
  const [config] = resolveAddedPolicies([written], () => undefined).get(instance?.id) ?? [];
  if (!instance?.outline || !config || config.value.enabled === false) return;
  if (isConnection && !isPolicyEnabled(instance.outline.spec)) return;
  for (const { id, header } of supplementalObjects(instance.outline, config, { owner, id: 'Resource' }))
    recorder.manifest(construct, id, header);
  if (!listsHosts(config.value)) return;
  // Its hosts may bring the instance a proxy, or a policy for its lookups.
  instance.outline = { ...instance.outline, addedPolicies: [...(instance.outline.addedPolicies ?? []), config] };
  declareAccess(instance);
}

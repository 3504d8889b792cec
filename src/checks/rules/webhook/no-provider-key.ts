import type { EnvVar } from '../../../../imports/k8s';
import type { ResolvedInstance } from '../../../config/model';
import { textAt, valueAt } from '../../../data/values';
import { PROVIDER_VARIABLE } from '../../../operator/admission';
import { createsRole } from '../../../operator/derived-names';
import { serviceAccountOf } from '../../../operator/pod/pod';
import type { CheckContext } from '../../context';
import { includedObject } from '../../included';
import { instanceRule } from '../../rule';
import { agentConfigOf } from '../agent/agent-config';

const IDENTITY_ANNOTATIONS = [
  'eks.amazonaws.com/role-arn',
  'iam.gke.io/gcp-service-account',
  'azure.workload.identity/client-id',
];

/** Providers that take the cloud's own credentials, which a cluster can hand to a pod with no annotation. */
const CLOUD_MODEL = /^(amazon-bedrock|[a-z]+-vertex)\//;

const mayBeKey = ({ name, valueFrom }: EnvVar): boolean =>
  valueFrom?.secretKeyRef !== undefined || PROVIDER_VARIABLE.test(name);

/** An account that is made elsewhere may have an identity. */
function mayHaveIdentity({ name, namespace, spec }: ResolvedInstance, context: CheckContext): boolean {
  const account = includedObject(context, 'ServiceAccount', namespace, serviceAccountOf(name, spec))?.object;
  const { serviceAccountName, serviceAccountAnnotations } = spec.security?.rbac ?? {};
  if (!account && serviceAccountName && !createsRole(spec)) return true;
  const annotations = { ...account?.metadata.annotations, ...(createsRole(spec) && serviceAccountAnnotations) };
  return IDENTITY_ANNOTATIONS.some((key) => annotations[key]);
}

function usesCloudModel(instance: ResolvedInstance, context: CheckContext): boolean {
  const model = valueAt(agentConfigOf(instance, context)?.value, ['agents', 'defaults', 'model']);
  return CLOUD_MODEL.test(textAt(model, ['primary']) ?? textAt(model, []) ?? '');
}

export const noProviderKey = instanceRule({
  id: 'no-provider-key',
  severity: 'warning',
  description:
    "An instance has no `envFrom`, and no secret reference or provider key in its `env` or the cluster defaults'. It needs none if it runs Ollama, if its default model is on Bedrock or Vertex, or if its ServiceAccount has a cloud workload identity or is made elsewhere. Waive it for another model server that needs no key.",
  misses: ['env', 'envFrom', 'serviceAccountAnnotations'],
  check(instance, flag, context) {
    const { envFrom, ollama } = instance.spec;
    if (envFrom?.length || ollama?.enabled || context.workloadOf(instance).spec.env?.some(mayBeKey)) return;
    if (mayHaveIdentity(instance, context) || usesCloudModel(instance, context)) return;
    flag(
      ['spec', 'envFrom'],
      'Nothing gives the agent a key for a model provider. Name a Secret that holds one: spec.envFrom: [{secretRef: {name: NAME}}].',
    );
  },
});

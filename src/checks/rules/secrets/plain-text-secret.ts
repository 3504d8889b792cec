import type { RenderedObject } from '../../../config/model';
import { formatPath } from '../../../data/findings/place';
import { isCrd, qualifiedName } from '../../../kube/object';
import type { Rule } from '../../rule';
import { findSecrets, type FoundSecret } from './find-secrets';
import { isSecretData } from './secret-data';

/** An instance's policies hold only names and addresses, and a CRD only describes values. */
const mayHoldSecret = ({ role, instance, object }: RenderedObject): boolean =>
  instance ? role === 'instance' : !isCrd(object);

function fixFor({ path, variable }: FoundSecret): string {
  if (path.includes('raw')) return 'Write ${NAME} there, and give the agent NAME from a Secret through envFrom.';
  return variable === undefined
    ? 'Move it to a Secret that is made outside Git.'
    : 'Take it from a Secret, with valueFrom.secretKeyRef.';
}

function messageFor(secret: FoundSecret): string {
  const { path, what, variable } = secret;
  // A name that is not a plain word could be the secret itself, pasted in the wrong place.
  const label = variable !== undefined && /^[\w.-]{1,64}$/.test(variable) ? ` (${variable})` : '';
  return `${formatPath(path)}${label} holds ${what} in plain text, which would be committed. ${fixFor(secret)} If it was ever pushed, replace it.`;
}

export const plainTextSecret: Rule = {
  id: 'plain-text-secret',
  severity: 'error',
  description:
    'An API key, token, password or private key would be committed: in `env`, `config.raw`, a workspace file, a ConfigMap, an annotation, a command line or a URL. It is known by its name or by its shape, so this is a net and not a proof. `${NAME}`, `$(NAME)` and `{source: env, provider: default, id: NAME}` are fine, and so are a placeholder such as `REPLACE_ME` and a script that only names a key. The finding never shows the value. Waive a false alarm with its `path`, so that a real key beside it is still found.',
  check({ objects, environment }, report) {
    for (const { object, origin, instance } of objects.filter(mayHoldSecret)) {
      for (const secret of findSecrets(object)) {
        if (isSecretData(object, secret.path[0])) continue;
        const subject = instance?.id ?? qualifiedName(object.metadata);
        report({ subject, place: origin(...secret.path), message: messageFor(secret) });
      }
    }
    for (const { value, origin, subject } of environment.dropped ?? []) {
      for (const secret of findSecrets(value))
        report({ subject, place: origin(...secret.path), message: messageFor(secret) });
    }
  },
};

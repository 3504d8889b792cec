import { oncePer } from '../../../data/memoize';
import { isList, valueAt } from '../../../data/values';
import { BASIC_AUTH_SUFFIX } from '../../../operator/derived-names';
import { ingressControllerOf } from '../../../operator/ingress';
import type { CheckContext } from '../../context';
import { includedObject } from '../../included';
import { instanceRule } from '../../rule';

const PATH = ['spec', 'networking', 'ingress', 'security', 'basicAuth'];
const NO_ROUTE = 'Traefik would not serve the Ingress';

const lists = (rule: unknown, key: string, word: string): boolean => {
  const words = valueAt(rule, [key]);
  return isList(words) && (words.includes(word) || words.includes('*'));
};

const grantsMiddlewares = (rule: unknown): boolean =>
  lists(rule, 'apiGroups', 'traefik.io') && lists(rule, 'resources', 'middlewares') && lists(rule, 'verbs', 'create');

/** The roles that are rendered for the operator grant it. One of the user's own is taken to be bound to it. */
const mayMakeMiddlewares = oncePer(({ objects }: CheckContext) =>
  objects.some(
    ({ object: { kind, rules } }) => kind.endsWith('Role') && isList(rules) && rules.some(grantsMiddlewares),
  ),
);

export const traefikBasicAuth = instanceRule({
  id: 'traefik-basic-auth',
  severity: 'warning',
  description:
    "Basic auth on a Traefik Ingress needs a Middleware, and Traefik serves no route whose Middleware is missing or broken. The operator's Helm chart does not let it create one, and it only logs the failure. The roles rendered here do allow it. Traefik also refuses the Secret that the operator generates, which has three keys where it takes one. That was read from Traefik's code, and not seen in a cluster.",
  misses: ['existingSecret'],
  check({ name, namespace, spec }, flag, context) {
    const ingress = spec.networking?.ingress;
    const login = ingress?.security?.basicAuth;
    if (!ingress?.enabled || !login?.enabled || ingressControllerOf(spec) !== 'traefik') return;
    const middleware = name + BASIC_AUTH_SUFFIX;
    if (!mayMakeMiddlewares(context)) {
      if (includedObject(context, 'Middleware', namespace, middleware)) return;
      flag(
        PATH,
        `${PATH.join('.')} needs the Middleware ${middleware}, which the operator's Helm chart does not let it create, so ${NO_ROUTE}. Grant the operator get, create and update on middlewares.traefik.io, or include that Middleware.`,
      );
    }
    if (login.existingSecret) return;
    flag(
      [...PATH, 'existingSecret'],
      `${PATH.join('.')} has no existingSecret, and Traefik cannot build its Middleware from the Secret that the operator generates, so ${NO_ROUTE}. Name a Secret whose only key holds an htpasswd file.`,
    );
  },
});

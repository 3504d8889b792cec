import { remembering } from '../../../data/memoize';

/** `always`: any literal value is a secret. `ifRandom`: only one that looks generated, since it may name something. */
export type Suspicion = 'always' | 'ifRandom' | 'no';

/** Most texts have none of these, and are settled at once. */
export const HINT = /key|token|secret|pass|pwd|credential|auth|cookie/i;

const CREDENTIAL =
  /(^|_)(api_?keys?|(access|auth|private|master|license|encryption|signing)_?key|(client|signing|app|webhook)_?secret|authorization)$|(token|password|passwd|passphrase)$|_(pass|pwd)$/;
const SECRET = /(^|_)secret(_?key)?$/;
const MAY_BE_CREDENTIAL = /_key$|(^|_)(credentials?|auth|cookie)$/;

/** Names of a Secret or of a key in one, of checksums, of public halves, and of a language model's tokens. */
const NOT_A_CREDENTIAL =
  /(^|_)checksum_|(^|_)(existing|public|publishable|ssh)_(\w+_)?(secret|key)$|(^|_)(key|token|password)_secret_key$|(^|_)(tls|kube|k8s|pull)_secret$|(^|_)(max|min|per|bos|eos|pad|unk|sep|mask|stop|start|end)_token$/;

const wordsOf = (name: string): string =>
  name
    .slice(-80)
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '_');

const suspicionOfName = remembering((name): Suspicion | 'asSetting' => {
  if (!HINT.test(name)) return 'no';
  const words = wordsOf(name);
  if (NOT_A_CREDENTIAL.test(words)) return 'no';
  if (CREDENTIAL.test(words)) return 'always';
  if (SECRET.test(words)) return 'asSetting';
  return MAY_BE_CREDENTIAL.test(words) ? 'ifRandom' : 'no';
});

/**
 * What a name says of its value, by its last words: `API_TOKEN` holds one, and `TOKEN_FILE` does not.
 * In a program's settings `secret` is a value. In a Kubernetes field or an annotation it names a Secret.
 */
export function suspicionOf(name: string, isSetting: boolean): Suspicion {
  const suspicion = suspicionOfName(name);
  if (suspicion !== 'asSetting') return suspicion;
  return isSetting ? 'always' : 'ifRandom';
}

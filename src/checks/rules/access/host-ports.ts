import type { Path } from '../../../data/findings/place';
import { isData, isList } from '../../../data/values';
import { isPortNumber } from '../../../kube/names';

/** A host that a setting names. It holds nothing else of the URL, which may carry a secret. */
export interface HostPort {
  readonly host: string;
  readonly port: number;
}

const DEFAULT_PORTS = new Map(
  Object.entries({
    http: 80,
    ws: 80,
    https: 443,
    wss: 443,
    postgres: 5432,
    postgresql: 5432,
    mysql: 3306,
    redis: 6379,
    rediss: 6379,
    mongodb: 27017,
    amqp: 5672,
    amqps: 5671,
    nats: 4222,
  }),
);

/** The whole text, so that a link inside a prompt does not count. A host with a variable in it does not match. */
const HOST_PORT = /^(?:([a-z][\w+.:-]*):\/\/(?:[^\s/]*@)?)?([a-z\d][a-z\d.-]*|\[[a-f\d:.]+])(?::(\d+))?([/?#]\S*)?$/i;
const LOOPBACK = /^(localhost|.*\.localhost|127\.[\d.]+|0\.0\.0\.0|::1?)$/;
/** Settings that say where the agent is found or what it accepts, and not what it calls. */
const NOT_CALLED =
  /origin|no_?proxy|listen|bind|public_?(base_?)?url|external_?url|redirect|callback|referr?er|schema$/i;
/** Without a scheme, `name:8` is as likely a model or an image. */
const NAMES_A_HOST = /host|endpoint|addr|url|server|broker|proxy|collector/i;

/** The endpoint in the value of a setting or variable called `key`. */
export function hostPortIn(key: string, text: string): HostPort | undefined {
  const [, scheme, written, number, rest] = HOST_PORT.exec(text.trim()) ?? [];
  if (written === undefined || NOT_CALLED.test(key) || scheme?.toLowerCase() === 'udp') return undefined;
  const host = written.toLowerCase().replace(/^\[|]$|\.$/g, '');
  if (scheme === undefined && !NAMES_A_HOST.test(key) && !/\.svc(\.|$)/.test(host)) return undefined;
  // In `user:123/x@host`, what looks like a host and port is part of a password.
  if (number !== undefined && rest?.includes('@')) return undefined;
  const port = number === undefined ? DEFAULT_PORTS.get(scheme?.toLowerCase() ?? '') : Number(number);
  return port === undefined || !isPortNumber(port) || LOOPBACK.test(host) ? undefined : { host, port };
}

/** The endpoints anywhere in free-form data, less those in a block that is switched off. */
export function hostPortsBelow(value: unknown, path: Path): (HostPort & { readonly path: Path })[] {
  if (isList(value)) return value.flatMap((item, index) => hostPortsBelow(item, [...path, index]));
  if (isData(value) && value.enabled !== false)
    return Object.entries(value).flatMap(([key, item]) => hostPortsBelow(item, [...path, key]));
  const found = typeof value === 'string' && hostPortIn(path.findLast((step) => typeof step === 'string') ?? '', value);
  return found ? [{ ...found, path }] : [];
}

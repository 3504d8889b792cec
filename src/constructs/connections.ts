import { Construct } from 'constructs';
import type { Peer, Port } from '../../imports/config';
import { inputFinding } from '../data/findings/finding';
import type { Origin } from '../data/findings/place';
import { textAt, valueAt } from '../data/values';
import { asLabel, freeName } from '../kube/names';
import { addPolicy } from './access';
import { plainProps, recordProps } from './props';
import { Recorder } from './recorder';
import { environmentOf, instanceRecordOf, type InstanceRecord } from './records';

export interface ConnectionOptions {
  /** The destination's ports. A role such as `gateway` needs a destination that is an instance. Every port is `'all'`. */
  readonly ports: readonly [Port, ...Port[]] | 'all';
  /**
   * This instance's policy is named `INSTANCE.NAME`. A peer's keeps the default name.
   * @default - `from-PEER` or `to-PEER`, with a number if that is taken
   */
  readonly name?: string;
}

/** A word for a peer: its name, that of its namespace, or its host. */
function nameOf(peer: unknown): string {
  if (typeof peer === 'string') return peer;
  // A construct's name is a getter, which `textAt` does not see.
  const name = (peer as { name?: unknown } | undefined)?.name;
  const written =
    textAt(peer, ['instance'])?.split('/').at(-1) ?? textAt(peer, ['namespace']) ?? textAt(peer, ['host']);
  return typeof name === 'string' ? name : (written ?? (valueAt(peer, ['cidr']) ? 'addresses' : 'pods'));
}

type Side = 'from' | 'to';

function open(
  instance: InstanceRecord,
  side: Side,
  peer: unknown,
  options: Partial<ConnectionOptions>,
  origin: Origin,
): void {
  const { construct, outline } = instance;
  const hasChild = (id: string): boolean => construct.node.tryFindChild(id) !== undefined;
  const isTaken = (name: string): boolean =>
    hasChild(name) || (outline?.supplementalPolicies?.some((policy) => policy.name === name) ?? false);
  const { name = freeName(asLabel(`${side}-${nameOf(peer)}`), isTaken), ...rule } = options;
  if (side in rule) {
    const message = `${side} is not an option of connections, whose peer is its first argument. Remove it.`;
    Recorder.of(construct).findings.push({ ...inputFinding('unknown-field', message, origin()), subject: instance.id });
  }
  const props = recordProps({ name, [side === 'from' ? 'ingress' : 'egress']: [{ ...rule, [side]: [peer] }] }, origin);
  // Two of one name are a finding, not a clash of construct ids.
  const id = freeName(typeof name === 'string' ? name : side, hasChild);
  addPolicy(new Construct(construct, id), {
    instance,
    props,
    path: ['supplementalPolicies', id],
    isConnection: true,
  });
}

function allow(
  instance: InstanceRecord,
  side: Side,
  peer: Peer,
  options: ConnectionOptions,
  method: CallableFunction,
): void {
  const { construct } = instance;
  const call = Recorder.of(construct).originOf(method, [construct.node.id, 'connections']);
  const origin: Origin = () => call();
  // The name is for this side's policy. Two callers that chose the same one would clash on the peer's.
  const { name, ...ports } = plainProps(options);
  open(instance, side, peer, { name, ...ports }, origin);
  const other = instanceRecordOf(peer);
  if (other && environmentOf(other.construct) === environmentOf(construct))
    open(other, side === 'from' ? 'to' : 'from', construct, ports, origin);
}

/**
 * Opens an instance's side of a connection, in a supplemental policy, and the peer's side too if that is an Instance.
 * It makes no policy for any other workload, since that would isolate one that was open. Prefer it to the
 * `connections` of cdk8s-plus, which do isolate their workload, and take pod ports only by number.
 */
export class Connections {
  /** @internal */
  constructor(private readonly _instance: InstanceRecord) {}

  /** Lets a peer connect to the agent. */
  allowFrom(peer: Peer, options: ConnectionOptions): void {
    // eslint-disable-next-line @typescript-eslint/unbound-method -- it only marks where the user's part of the stack starts
    allow(this._instance, 'from', peer, options, this.allowFrom);
  }

  /** Lets the agent connect to a peer. */
  allowTo(peer: Peer, options: ConnectionOptions): void {
    // eslint-disable-next-line @typescript-eslint/unbound-method -- as above
    allow(this._instance, 'to', peer, options, this.allowTo);
  }
}

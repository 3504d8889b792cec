import type { Peer, Port } from '../../imports/config';
import { inputFinding } from '../data/findings/input-rules';
import type { Origin } from '../data/findings/place';
import { textAt, valueAt } from '../data/values';
import { asLabel, freeName } from '../kube/names';
import { isPolicyEnabled } from '../operator/policy';
import type { Instance } from './instance';
import { originOf, withOrigin } from './origin';
import { SupplementalPolicy, type SupplementalPolicyProps } from './supplemental-policy';
import { environmentOf, isA } from './tree';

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
function nameOf(peer: Peer): string {
  if (typeof peer === 'string') return peer;
  // A construct's name is a getter, which `textAt` does not see.
  const name = (peer as { name?: unknown } | undefined)?.name;
  const written =
    textAt(peer, ['instance'])?.split('/').at(-1) ?? textAt(peer, ['namespace']) ?? textAt(peer, ['host']);
  return typeof name === 'string' ? name : (written ?? (valueAt(peer, ['cidr']) ? 'addresses' : 'pods'));
}

/**
 * Opens an instance's side of a connection, in a supplemental policy, and the peer's side too if that is an Instance.
 * It makes no policy for any other workload, since that would isolate one that was open. Prefer it to the
 * `connections` of cdk8s-plus, which do isolate their workload, and take pod ports only by number.
 */
export class Connections {
  private readonly _opened: SupplementalPolicy[] = [];

  /** @internal */
  constructor(private readonly instance: Instance) {}

  /** Lets a peer connect to the agent. */
  allowFrom(peer: Peer, options: ConnectionOptions): void {
    // eslint-disable-next-line @typescript-eslint/unbound-method -- it only marks where the user's part of the stack starts
    this.allow('from', peer, options, this.allowFrom);
  }

  /** Lets the agent connect to a peer. */
  allowTo(peer: Peer, options: ConnectionOptions): void {
    // eslint-disable-next-line @typescript-eslint/unbound-method -- as above
    this.allow('to', peer, options, this.allowTo);
  }

  private allow(side: 'from' | 'to', peer: Peer, options: ConnectionOptions, method: CallableFunction): void {
    const { instance } = this;
    const call = originOf(instance, {}, method, [instance.node.id, 'connections']);
    const origin: Origin = () => call();
    this.open(side, peer, options, origin);
    if (!isA(peer, 'Instance') || environmentOf(peer) !== environmentOf(instance)) return;
    // The name is for this side's policy. Two callers that chose the same one would clash on the peer's.
    const { name, ...ports } = { ...options };
    peer.connections.open(side === 'from' ? 'to' : 'from', instance, ports, origin);
  }

  private open(side: 'from' | 'to', peer: Peer, options: ConnectionOptions, origin: Origin): void {
    const { instance } = this;
    const resolved = instance._resolved;
    const hasChild = (id: string): boolean => instance.node.tryFindChild(id) !== undefined;
    const isTaken = (name: string): boolean =>
      hasChild(name) || (resolved?.supplementalPolicies?.some((policy) => policy.name === name) ?? false);
    const { name = freeName(asLabel(`${side}-${nameOf(peer)}`), isTaken), ...rule } = { ...options };
    const value = { instance, name, [side === 'from' ? 'ingress' : 'egress']: [{ ...rule, [side]: [peer] }] };
    if (side in rule) {
      const message = `${side} is not an option of connections, whose peer is its first argument. Remove it.`;
      instance._checked.misuses.push({ ...inputFinding('unknown-field', message, origin()), subject: resolved?.id });
    }
    // Two of one name are a finding, not a clash of construct ids.
    const id = freeName(name, hasChild);
    this._opened.push(new SupplementalPolicy(instance, id, withOrigin<SupplementalPolicyProps>({ value, origin })));
    this._withdrawIfOpen();
  }

  /** @internal It is asked again at synthesis, when a lazy value or a patch may have switched the base policy off. */
  _withdrawIfOpen(): void {
    const { instance } = this;
    const resolved = instance._resolved;
    if (!resolved || isPolicyEnabled(resolved.spec)) return;
    const message = `The instance has no base policy, so connections makes no policy for it: one would isolate it. If other policies isolate it, open this in a SupplementalPolicy.`;
    for (const policy of this._opened.splice(0)) {
      instance.node.tryRemoveChild(policy.node.id);
      instance._addHosts(policy, undefined);
      const finding = inputFinding('invalid-value', message, policy._checked.written.origin());
      instance._checked.misuses.push({ ...finding, severity: 'warning', subject: resolved.id });
    }
  }
}

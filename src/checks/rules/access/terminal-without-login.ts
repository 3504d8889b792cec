import { shortSeries } from '../../../data/findings/wording';
import { portsOn, type PeerSet } from '../../../network/allowance';
import { AddressSet } from '../../../network/sets/address-set';
import { PodSet } from '../../../network/sets/pod-set';
import { rolePort } from '../../../operator/pods';
import { describeAddresses } from '../../../query/links';
import { instanceRule } from '../../rule';
import { admittedTo, tcpPort } from './openings';

const MAX_NAMED = 3;

export const terminalWithoutLogin = instanceRule({
  id: 'terminal-without-login',
  severity: 'warning',
  description:
    "A writable web terminal has no `credential`, and a policy admits others to it, so they get a shell on the agent's data. It is a notice where only the instance's own namespace is admitted, and the render has no other pod there.",
  misses: ['credential', 'readOnly'],
  check(instance, flag, context) {
    const { webTerminal } = instance.spec;
    const terminal = !webTerminal?.credential && !webTerminal?.readOnly && rolePort(instance.spec, 'terminal');
    if (!terminal) return;
    const [network, pod] = [context.network, context.workloadOf(instance)];
    const peers = admittedTo(network, pod)
      .filter((rule) => portsOn(rule, pod).has(tcpPort(terminal.podPort)))
      .flatMap((rule) => rule.peers);
    if (peers.length === 0) return;
    const isItself = (peer: PeerSet): boolean =>
      peer instanceof PodSet &&
      peer.namespace === pod.namespace &&
      network.workloadsIn(peer).every((each) => each === pod);
    const names = peers.map((peer) =>
      peer instanceof AddressSet
        ? describeAddresses(peer)
        : peer === PodSet.ALL
          ? 'any pod'
          : `pods in ${String(peer)}`,
    );
    flag(
      ['spec', 'webTerminal'],
      `The web terminal has no login, and is open to ${shortSeries([...new Set(names)], MAX_NAMED)}: they get a shell on the agent's data. Set spec.webTerminal.credential to a Secret with a username and a password.`,
      peers.every(isItself) ? 'info' : 'warning',
    );
  },
});

import type { IPBlock, LabelSelectorRequirement, NetworkPolicyPeer, NetworkPolicyPort } from '../../../imports/k8s';
import { didYouMean } from '../../data/findings/suggest';
import { quote, series } from '../../data/findings/wording';
import { ADDRESS_BITS, formatAddress, parseAddress, parseCidr, rangeContains } from '../cidr';
import { isPortName, isPortNumber } from '../names';

const OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'];
const PROTOCOLS = ['TCP', 'UDP', 'SCTP'];

function cidr(text: string): string | undefined {
  const parsed = parseCidr(text);
  if (parsed?.hasHostBits) {
    const network = `${formatAddress({ family: parsed.family, value: parsed.first })}/${parsed.prefix}`;
    const single = text.replace(/\d+$/, String(ADDRESS_BITS[parsed.family]));
    return `is ${text}, which has bits set past its prefix. Write ${network} for the network, or ${single} for the one address.`;
  }
  if (parsed) {
    return /^::ffff:/i.test(text) ? `is ${text}, an IPv4 range in IPv6 form. Write it as IPv4.` : undefined;
  }
  const address = parseAddress(text);
  if (address) return `is ${text}, an address with no prefix length. Write ${text}/${ADDRESS_BITS[address.family]}.`;
  return `is ${quote(text)}, which is not a CIDR. Write an address with no leading zeros and a prefix length, such as 10.0.0.0/16. A policy cannot name a host.`;
}

function ipBlock(block: IPBlock): string | undefined {
  const outer = parseCidr(block.cidr);
  const stray = block.except?.find((text) => {
    const inner = parseCidr(text);
    return outer && inner && !(rangeContains(outer, inner) && inner.prefix > outer.prefix);
  });
  return stray && `has ${stray} in except, which is not strictly inside ${block.cidr}. Remove it or narrow it.`;
}

function port(value: number | string): string | undefined {
  if (typeof value === 'number') {
    return isPortNumber(value) ? undefined : `is ${value}, which is not a port. Use a number from 1 to 65535.`;
  }
  if (/^\d+$/.test(value))
    return `is the text "${value}", which Kubernetes takes for a port's name. Remove the quotes.`;
  if (isPortName(value)) return undefined;
  return `is ${quote(value)}, which is not a port's name. Use at most 15 lower-case letters, digits and single dashes.`;
}

function protocol(text: string): string | undefined {
  if (PROTOCOLS.includes(text)) return undefined;
  return `is ${quote(text)}. It must be ${series(PROTOCOLS, 'or')}.${didYouMean(text, PROTOCOLS)}`;
}

function policyPort({ port: first, endPort }: NetworkPolicyPort): string | undefined {
  if (endPort === undefined) return undefined;
  if (typeof first !== 'number') return 'has an endPort and no port number to start from. Set port to a number.';
  return endPort < first ? `has endPort ${endPort} below port ${first}. Swap them.` : undefined;
}

function policyPeer({ ipBlock: block, namespaceSelector, podSelector }: NetworkPolicyPeer): string | undefined {
  const selects = namespaceSelector !== undefined || podSelector !== undefined;
  if (block && selects) return 'has an ipBlock beside a selector. Make them two peers.';
  return block || selects ? undefined : 'names no peer. Say who is meant, or remove it.';
}

function selectorRequirement({ operator, values = [] }: LabelSelectorRequirement): string | undefined {
  if (!OPERATORS.includes(operator)) {
    return `has the operator ${quote(operator)}. It must be ${series(OPERATORS, 'or')}.${didYouMean(operator, OPERATORS)}`;
  }
  const takesValues = operator === 'In' || operator === 'NotIn';
  if (takesValues === values.length > 0) return undefined;
  return takesValues
    ? `has ${operator} and no values. List at least one.`
    : `has ${operator} with values. Remove them.`;
}

/** What the API server demands of the parts of a NetworkPolicy, and does not check inside an instance. */
export const POLICY_CONSTRAINTS = { cidr, ipBlock, port, protocol, policyPort, policyPeer, selectorRequirement };

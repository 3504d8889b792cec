import { domainToASCII } from 'node:url';
import type { IPBlock, LabelSelectorRequirement, NetworkPolicyPeer, NetworkPolicyPort } from '../../../imports/k8s';
import { didYouMean, quote, series } from '../../data/findings/wording';
import { ADDRESS_BITS, formatAddress, parseAddress, parseCidr, rangeContains } from '../cidr';
import { isDnsSubdomain, isPortName, isPortNumber } from '../names';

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

const WILDCARD = /^(\*\*\.|(\*\.)*)/;
const MAX_NAME_LENGTH = 253;

/** The name below a host's wildcards. */
export const domainOf = (host: string): string => host.replace(WILDCARD, '');

function hostName(host: string): string | undefined {
  const domain = domainOf(host);
  const because = (reason: string): string => `is ${quote(host)}, which ${reason}`;
  if (parseAddress(host.replace(/\/\d+$/, ''))) return because('is an address. Write it as {cidr: RANGE}.');
  if (/[/:@]/.test(host)) return because('is more than a name. Leave out the scheme, the port and the path.');
  if (domain.includes('*') || domain.startsWith('.')) {
    return because(
      'is not a wildcard that can be written. Put *. before a domain for one label, or **. for one or more.',
    );
  }
  if (host.length > MAX_NAME_LENGTH || !isDnsSubdomain(domain) || /(^|\.)(\d+|0x[\da-f]*)$/.test(domain)) {
    const plain = domainToASCII(domain).replace(/\.$/, '');
    return plain !== domain && !hostName(plain)
      ? because(`is not written as DNS has it. Write ${host.slice(0, -domain.length)}${plain}.`)
      : because('is not a host name. Use lower-case letters, digits, dashes and dots, as in api.example.com.');
  }
  if (domain !== host && !domain.includes('.'))
    return because('covers a whole top-level domain, where anyone can register a name. Name a domain in it.');
  if (!domain.includes('.') || /\.svc$|(^|\.)cluster\.local$/.test(domain))
    return because('is a name inside the cluster. Select those pods with namespace and podLabels.');
  return undefined;
}

/** Whether a text could stand as `{host}`. */
export const isHostName = (text: string): boolean => hostName(text) === undefined;

/** What the API server demands of the parts of a NetworkPolicy, which a CRD does not check, and what a `{host}` must be. */
export const NETWORK_CONSTRAINTS = {
  cidr,
  ipBlock,
  port,
  protocol,
  policyPort,
  policyPeer,
  selectorRequirement,
  hostName,
};

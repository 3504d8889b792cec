import { domainToASCII } from 'node:url';
import { quote } from '../../data/findings/wording';
import { parseAddress } from '../cidr';
import { isDnsSubdomain } from '../names';

const WILDCARD = /^(\*\*\.|(\*\.)*)/;
const MAX_NAME_LENGTH = 253;

/** The name below a host's wildcards. */
export const domainOf = (host: string): string => host.replace(WILDCARD, '');

function hostName(host: string): string | undefined {
  const domain = domainOf(host);
  const fault = (reason: string): string => `is ${quote(host)}, which ${reason}`;
  if (parseAddress(host.replace(/\/\d+$/, ''))) return fault('is an address. Write it as {cidr: RANGE}.');
  if (/[/:@]/.test(host)) return fault('is more than a name. Leave out the scheme, the port and the path.');
  if (domain.includes('*') || domain.startsWith('.')) {
    return fault(
      'is not a wildcard that can be written. Put *. before a domain for one label, or **. for one or more.',
    );
  }
  if (host.length > MAX_NAME_LENGTH || !isDnsSubdomain(domain) || /(^|\.)(\d+|0x[\da-f]*)$/.test(domain)) {
    const plain = domainToASCII(domain).replace(/\.$/, '');
    return plain !== domain && !hostName(plain)
      ? fault(`is not written as DNS has it. Write ${host.slice(0, -domain.length)}${plain}.`)
      : fault('is not a host name. Use lower-case letters, digits, dashes and dots, as in api.example.com.');
  }
  if (domain !== host && !domain.includes('.'))
    return fault('covers a whole top-level domain, where anyone can register a name. Name a domain in it.');
  if (!domain.includes('.') || /\.svc$|(^|\.)cluster\.local$/.test(domain))
    return fault('is a name inside the cluster. Select those pods with namespace and podLabels.');
  return undefined;
}

/** Whether a text could stand as `{host}`. */
export const isHostName = (text: string): boolean => hostName(text) === undefined;

export const HOST_CONSTRAINTS = { hostName };

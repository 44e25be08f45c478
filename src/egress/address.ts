/** Parses and classifies IP addresses for the egress guard. Pure. */
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

export type Cidr = [ipaddr.IPv4 | ipaddr.IPv6, number];

const globalUnicast = ipaddr.parseCIDR('2000::/3');
/** Azure serves each VM's configuration and secrets at this address, although it is in a public range. */
const azureHost = '168.63.129.16';

/** Parses a CIDR range or a single address. Refuses short and octal forms, because parsers disagree on them. */
export function parseCidr(text: string): Cidr | undefined {
  const [address = '', length = isIP(address) === 4 ? '32' : '128', extra] = text.split('/');
  const cidr = `${address}/${length}`;
  return isIP(address) && extra === undefined && ipaddr.isValidCIDR(cidr) ? ipaddr.parseCIDR(cidr) : undefined;
}

/** Normalizes an address for comparison. An IPv4-mapped IPv6 address becomes its IPv4 address. */
export function canonicalAddress(address: string): string {
  return ipaddr.process(address).toString();
}

export function isPublic(address: string): boolean {
  const ip = ipaddr.process(address);
  return ip.range() === 'unicast' && (ip.kind() === 'ipv4' ? ip.toString() !== azureHost : ip.match(globalUnicast));
}

export function isWithin(address: string, cidrs: Cidr[]): boolean {
  const ip = ipaddr.process(address);
  return cidrs.some((cidr) => cidr[0].kind() === ip.kind() && ip.match(cidr));
}

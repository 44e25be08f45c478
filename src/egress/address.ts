/** Which addresses a tenant may make the operator connect to, as far as the address alone can say. Pure. */
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

export type Cidr = [ipaddr.IPv4 | ipaddr.IPv6, number];

const globalUnicast = ipaddr.parseCIDR('2000::/3');
/** Azure serves each machine's configuration and secrets from this otherwise public address. */
const azureHost = '168.63.129.16';

/** Reads `10.0.0.0/8`, or one address. Short and octal forms, which readers take differently, are refused. */
export function parseCidr(text: string): Cidr | undefined {
  const [address = '', length = isIP(address) === 4 ? '32' : '128', extra] = text.split('/');
  const cidr = `${address}/${length}`;
  return isIP(address) && extra === undefined && ipaddr.isValidCIDR(cidr) ? ipaddr.parseCIDR(cidr) : undefined;
}

/** One spelling for each address. An IPv4 address inside an IPv6 one becomes IPv4. */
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

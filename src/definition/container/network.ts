import { isIP } from 'node:net';
import { addNotice, type Setting } from '../draft.ts';
import { splitPair } from '../parsing/fields.ts';

const dnsLabel = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/;

/** Declares the container port in `3000`, `"db:5432"` or `"127.0.0.1:80:8080/udp"`. */
export function addPort(setting: Setting, written: string | number): void {
  const [, number, udp] = /(?:^|:)(\d+)(?:\/tcp|(\/udp))?$/.exec(String(written)) ?? [];
  const port = Number(number);
  if (!(port >= 1 && port <= 65535)) {
    return addNotice(setting, `port ${written} is ignored: it is not a single port from 1 to 65535`);
  }
  const protocol = udp ? 'UDP' : 'TCP';
  const { ports } = setting.container;
  if (!ports.some((other) => other.port === port && other.protocol === protocol)) ports.push({ port, protocol });
}

/** Adds an entry to the pod's `/etc/hosts`. */
export function addHost(setting: Setting, written: string, address = '127.0.0.1'): void {
  const name = written.toLowerCase();
  if (!isIP(address)) addNotice(setting, `the host name ${written} is ignored: ${address} is not an IP address`);
  else if (name.split('.').every((label) => dnsLabel.test(label))) setting.draft.pod.hosts[name] = address;
  else addNotice(setting, `the host name ${written} is ignored: Kubernetes accepts only DNS names; use localhost`);
}

/** Docker's `--add-host`: `name:address` or `name=address`. */
export function addExtraHost(setting: Setting, entry: string): void {
  const [name, address = ''] = splitPair(entry, /[:=]/);
  addHost(setting, name, address);
}

export function setHostname(setting: Setting, name: string): void {
  if (dnsLabel.test(name)) setting.draft.pod.hostname = name;
  else addNotice(setting, `the hostname ${name} is ignored: Kubernetes accepts only lower-case letters, digits and -`);
}

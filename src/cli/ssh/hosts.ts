/** The host names of workspaces, and the ssh_config settings that reach them. */
import { resolve } from 'node:path';
import { quote } from 'shlex';
import type { Connection, ConnectionFlags } from '../cluster/connection.ts';

export function hostOf(namespace: string, name: string): string {
  return `${name}.${namespace}.berth`;
}

/** The context is pinned and the paths are absolute, because an editor starts ssh without the shell's environment. */
export function sshSettings({ client, namespace }: Connection, { kubeconfig }: ConnectionFlags): string[] {
  const words = [process.execPath, process.argv[1]!, 'ssh', '--stdio'];
  words.push('--context', client.config.getCurrentContext(), '--namespace', namespace);
  const files = (kubeconfig ? [kubeconfig] : (process.env.KUBECONFIG ?? '').split(':')).filter(Boolean);
  if (files.length > 0) words.unshift('env', `KUBECONFIG=${files.map((file) => resolve(file)).join(':')}`);
  return [
    `ProxyCommand ${words.map((word) => quote(word).replaceAll('%', '%%')).join(' ')} '%h'`,
    // The server is a child of ssh, with a new host key each time. The cluster's certificate is checked instead.
    'StrictHostKeyChecking no',
    'UserKnownHostsFile /dev/null',
    'LogLevel ERROR',
  ];
}

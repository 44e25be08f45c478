import type { Command } from 'commander';
import type { ConnectionFlags } from '../cluster/connection.ts';
import { connect } from '../cluster/connect.ts';
import { objectName } from '../flags/parsers.ts';
import { clusterCommand } from '../flags/shared.ts';

export function sshConfigCommand(): Command {
  return clusterCommand('ssh-config', 'print the settings that let ssh, scp and editors reach workspaces', [
    'berth ssh-config >> ~/.ssh/config',
    "ssh api.berth                  # in the context's namespace",
    'scp notes.txt api.team-a.berth:/tmp',
  ])
    .argument('[name]', 'print settings for this DevContainer only', objectName)
    .action(async (name: string | undefined, flags: ConnectionFlags) => {
      const { hostOf, sshSettings } = await import('../ssh/hosts.ts');
      const connection = await connect(flags);
      const hosts = name ? `${name}.berth ${hostOf(connection.namespace, name)}` : '*.berth';
      console.log([`Host ${hosts}`, ...sshSettings(connection, flags)].join('\n  '));
    });
}

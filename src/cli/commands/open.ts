import type { Command } from 'commander';
import type { ConnectionFlags } from '../cluster/connection.ts';
import { targetOf } from '../cluster/connect.ts';
import { objectName } from '../flags/parsers.ts';
import { clusterCommand, withTimeoutFlags, type TimeoutFlags } from '../flags/shared.ts';
import { launch } from '../output/open-link.ts';

interface Flags extends ConnectionFlags, TimeoutFlags {
  print?: boolean;
  ssh?: boolean;
}

export function openCommand(): Command {
  const command = clusterCommand('open', 'open a workspace in VS Code', [
    'berth open api',
    'berth open api --ssh --print',
  ])
    .argument('<name>', 'the DevContainer', objectName)
    .option('--print', 'only print the link')
    .option('--ssh', 'connect with Remote - SSH, with the settings of "berth ssh-config"');
  return withTimeoutFlags(command).action(open);
}

async function open(name: string, flags: Flags): Promise<void> {
  const [{ hostOf }, { containerOf }, { availableWorkspace }] = await Promise.all([
    import('../ssh/hosts.ts'),
    import('../session/container.ts'),
    import('../workspace/lifecycle.ts'),
  ]);
  const target = await targetOf(name, flags);
  const object = await availableWorkspace(target, flags);
  const {
    config,
    namespace,
    name: podname,
    container,
  } = containerOf(target.client.config, object, flags.connectTimeout);
  // The Dev Containers extension reads this as JSON in hexadecimal, so the context's name needs no escaping.
  const pod = Buffer.from(JSON.stringify({ context: config.getCurrentContext(), namespace, podname, name: container }));
  const authority = flags.ssh ? `ssh-remote+${hostOf(namespace, name)}` : `k8s-container+${pod.toString('hex')}`;
  const folder = (object.status.resolved?.workspaceFolder ?? '/').split('/').map(encodeURIComponent).join('/');
  const link = `vscode://vscode-remote/${authority}${folder}`;
  console.log(link);
  if (!flags.print) await launch(link);
}

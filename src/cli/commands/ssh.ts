import { Duplex } from 'node:stream';
import type { Command } from 'commander';
import type { ConnectionFlags } from '../cluster/connection.ts';
import { clusterCommand, namespaceName, objectName, targetOf, withPatience } from '../flags.ts';
import type { Patience } from '../workspace/steer.ts';

interface Host {
  name: string;
  namespace?: string;
}

export function sshCommand(): Command {
  const command = clusterCommand('ssh', 'speak SSH for a workspace on the standard streams, as a ProxyCommand', [
    'berth ssh-config >> ~/.ssh/config      # sets this up',
    'ssh -L 3000:localhost:3000 api.berth',
  ])
    .argument('<host>', 'NAME, NAME.berth or NAME.NAMESPACE.berth', host)
    .requiredOption('--stdio', 'confirms that ssh is at the other end');
  return withPatience(command).action(serve);
}

async function serve({ name, namespace }: Host, flags: ConnectionFlags & Patience): Promise<void> {
  const [{ serveSsh }, { placeOf }, { enterable }] = await Promise.all([
    import('../ssh/server.ts'),
    import('../workspace/session.ts'),
    import('../workspace/steer.ts'),
  ]);
  const target = await targetOf(name, { ...flags, namespace: namespace ?? flags.namespace });
  const place = placeOf(target.client.config, await enterable(target, flags), flags.connectTimeout);
  const { complain } = await import('../output/problems.ts');
  await serveSsh(place, Duplex.from({ readable: process.stdin, writable: process.stdout })).catch(complain);
  // Only the end of this process tells ssh that the connection is over.
  process.exit();
}

function host(text: string): Host {
  const [, name = text, namespace] = /^([^.]+)(?:\.([^.]+))?\.berth$/.exec(text) ?? [];
  return { name: objectName(name), namespace: namespace && namespaceName(namespace) };
}

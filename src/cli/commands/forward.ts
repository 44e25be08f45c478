import type { Command } from 'commander';
import type { ConnectionFlags } from '../cluster/connection.ts';
import { clusterCommand, objectName, refuse, several, targetOf, withPatience } from '../flags.ts';
import type { PortPair } from '../workspace/forwarding.ts';
import type { Patience } from '../workspace/steer.ts';

export function forwardCommand(): Command {
  const command = clusterCommand('forward', "make a workspace's ports reachable on this machine", [
    "berth forward api              # the configuration's forwardPorts",
    'berth forward api 3000 15432:5432 :9229',
  ])
    .argument('<name>', 'the DevContainer', objectName)
    .argument('[ports...]', 'PORT, LOCAL:PORT, or :PORT for any free local port', several(portPair))
    .option('--address <address>', 'where to listen', '127.0.0.1');
  return withPatience(command).action(
    async (name: string, ports: PortPair[], flags: ConnectionFlags & Patience & { address: string }) => {
      await (await import('../workspace/forwarding.ts')).forwardAll(await targetOf(name, flags), ports, flags);
    },
  );
}

function portPair(text: string): PortPair {
  const [, first, second] = /^(?:(\d*):)?(\d+)$/.exec(text) ?? [];
  const [local, remote] = [Number(first ?? second), Number(second)];
  return remote >= 1 && Math.max(local, remote) <= 65_535
    ? { local, remote }
    : refuse('Write PORT or LOCAL:PORT, from 1 to 65535.');
}

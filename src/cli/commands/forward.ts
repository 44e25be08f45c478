import type { Command } from 'commander';
import type { ConnectionFlags } from '../cluster/connection.ts';
import { targetOf } from '../cluster/connect.ts';
import { objectName, refuse, repeatable } from '../flags/parsers.ts';
import { clusterCommand, withTimeoutFlags, type TimeoutFlags } from '../flags/shared.ts';
import type { PortPair } from '../forward/listen.ts';

export function forwardCommand(): Command {
  const command = clusterCommand('forward', 'forward local ports to a workspace', [
    "berth forward api              # the configuration's forwardPorts",
    'berth forward api 3000 15432:5432 :9229',
  ])
    .argument('<name>', 'the DevContainer', objectName)
    .argument('[ports...]', 'PORT, LOCAL:PORT, or :PORT for any free local port', repeatable(portPair))
    .option('--address <address>', 'the local address to listen on', '127.0.0.1');
  return withTimeoutFlags(command).action(
    async (name: string, ports: PortPair[], flags: ConnectionFlags & TimeoutFlags & { address: string }) => {
      await (await import('../forward/listen.ts')).forwardPorts(await targetOf(name, flags), ports, flags);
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

import type { Command } from 'commander';
import type { ConnectionFlags } from '../cluster/connection.ts';
import { targetOf } from '../cluster/connect.ts';
import { duration, objectName, wholeNumber } from '../flags/parsers.ts';
import { clusterCommand } from '../flags/shared.ts';

interface Flags extends ConnectionFlags {
  follow?: boolean;
  tail?: number;
  since?: number;
  timestamps?: boolean;
  container?: string;
}

export function logsCommand(): Command {
  return clusterCommand('logs', "print a workspace's log, or that of its clone or build", [
    'berth logs api --follow --tail 50',
    'berth logs api -c db           # a Compose service',
  ])
    .argument('<name>', 'the DevContainer', objectName)
    .option('-f, --follow', 'keep printing until the container exits')
    .option('--tail <lines>', 'print only this many of the last lines', wholeNumber)
    .option('--since <duration>', 'print only lines newer than this', duration)
    .option('--timestamps', 'begin each line with its time')
    .option('-c, --container <name>', 'print the log of another container of the pod')
    .action(logs);
}

async function logs(name: string, flags: Flags): Promise<void> {
  const { printLatestLog } = await import('../workspace/logs.ts');
  const { follow, tail: tailLines, since, timestamps, container } = flags;
  const query = { follow, tailLines, timestamps, container, sinceSeconds: since && Math.ceil(since / 1000) };
  await printLatestLog(await targetOf(name, flags), query);
}

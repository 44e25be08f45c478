import type { Command } from 'commander';
import { clusterCommand, objectName, withPatience } from '../flags.ts';
import type { RunFlags } from '../workspace/run.ts';

export function shellCommand(): Command {
  return withPatience(clusterCommand('shell', "open the remote user's shell in a workspace", ['berth shell api']))
    .argument('<name>', 'the DevContainer', objectName)
    .action(async (name: string, flags: RunFlags) => {
      await (await import('../workspace/run.ts')).runAndExit(name, [], flags);
    });
}

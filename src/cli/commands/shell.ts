import type { Command } from 'commander';
import { clusterCommand, objectName, withTimeoutFlags } from '../flags.ts';
import type { RunFlags } from '../session/run.ts';

export function shellCommand(): Command {
  return withTimeoutFlags(clusterCommand('shell', "open the remote user's shell in a workspace", ['berth shell api']))
    .argument('<name>', 'the DevContainer', objectName)
    .action(async (name: string, flags: RunFlags) => {
      await (await import('../session/run.ts')).runAndExit(name, [], flags);
    });
}

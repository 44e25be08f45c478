import { Option, type Command } from 'commander';
import { clusterCommand, objectName, withPatience } from '../flags.ts';
import type { RunFlags } from '../workspace/run.ts';

export function execCommand(): Command {
  const command = clusterCommand('exec', 'run a command in a workspace', [
    'berth exec api -- npm test',
    'berth exec api -- tar cf - dist > dist.tar',
    'berth exec api --fallback local --timeout 30s -- make lint',
  ])
    .usage('<name> [options] -- <command...>')
    .argument('<name>', 'the DevContainer', objectName)
    .argument('<command...>', 'the program and its arguments; no shell is involved')
    .option('-t, --tty', 'give it a terminal (default: if input and output are one)')
    .option('-T, --no-tty', 'give it no terminal')
    .option('-i, --stdin', 'pass the input on, which is always done')
    .addOption(
      new Option('--fallback <where>', 'run it on this machine if the workspace cannot be reached').choices(['local']),
    );
  return withPatience(command).action(async (name: string, words: string[], flags: RunFlags) => {
    await (await import('../workspace/run.ts')).runAndExit(name, words, flags);
  });
}

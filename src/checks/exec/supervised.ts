/**
 * Runs a command under `supervisor.sh`, which kills it when the connection ends.
 * Kubernetes itself has no way to end a command that `exec` has started.
 */
import type { KubeConfig } from '@kubernetes/client-node';
import { readAsset } from '../../assets.ts';
import { messageOf } from '../../errors.ts';
import { exec, keepStdinOpen, type ExecResult } from '../../kube/exec.ts';
import type { ContainerRef } from '../../kube/remote-process.ts';
import { scriptCommand } from '../../kube/script-command.ts';

/** The script travels in the URL of every attempt, so its comments are left out. */
const supervisor = readAsset('src/checks/exec/supervisor.sh').replaceAll(/^ *(#.*)?\n/gm, '');
const programNotFound = 'berth: program not found\n';

/** The container's shell, or undefined if its image has none. */
export async function findShell(
  config: KubeConfig,
  target: ContainerRef,
  signal: AbortSignal,
): Promise<string | undefined> {
  for (const shell of ['/bin/sh', 'sh']) {
    // Depending on the runtime, a missing program is a refusal or an exit code.
    const result = await exec(config, target, [shell, '-c', 'exit 0'], signal).catch(ignoreMissingProgram);
    if (result?.exitCode === 0) return shell;
  }
  return undefined;
}

export async function runSupervised(
  config: KubeConfig,
  target: ContainerRef,
  shell: string,
  command: string[],
  signal: AbortSignal,
): Promise<ExecResult> {
  const result = await exec(config, target, scriptCommand(supervisor, command, shell), signal, keepStdinOpen);
  // A command that never ran has no exit code for an expression to accept.
  if (result.exitCode === 127 && result.stderr.text === programNotFound) {
    throw new Error(`the program ${command[0]} was not found in the container, or is not executable`);
  }
  return result;
}

function ignoreMissingProgram(error: unknown): undefined {
  if (!/exec.*(no such file|not found|cannot find|permission denied)/i.test(messageOf(error))) throw error;
}

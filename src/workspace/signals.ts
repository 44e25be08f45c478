/** Freezes and thaws a pod's processes, through exec. */
import type { KubeConfig } from '@kubernetes/client-node';
import { containerName } from '../api/devcontainer.ts';
import { exec } from '../kube/exec.ts';
import type { Pod } from '../kube/objects.ts';
import { serviceShell } from './pod/layout.ts';
import { script } from './pod/text.ts';

const timeoutMs = 10_000;
const scripts = { freeze: script('freeze'), thaw: script('thaw') };

/**
 * Resolves with the names of the processes that a freeze could not stop. Each container signals those of its own
 * user; they share their processes, so the last one sees what is left of all.
 */
export async function signalPod(
  config: KubeConfig,
  pod: Pod,
  signal: keyof typeof scripts,
  until: AbortSignal,
): Promise<string> {
  const isRunning = (name: string): boolean =>
    pod.status?.initContainerStatuses?.some((it) => it.name === name && it.state?.running) ?? false;
  // A sidecar that a webhook added is not Berth's to freeze.
  const services = (pod.spec?.initContainers ?? []).filter(
    ({ name, lifecycle }) => isRunning(name) && lifecycle?.preStop?.exec?.command?.[0] === serviceShell[0],
  );
  const shells = [...services.map(({ name }) => [name, serviceShell] as const), [containerName, ['/bin/sh']] as const];
  let survivors = '';
  for (const [container, shell] of shells) {
    const command = [...shell, '-c', scripts[signal]];
    const { exitCode, stdout } = await exec(
      config,
      { ...pod.metadata, container },
      command,
      AbortSignal.any([until, AbortSignal.timeout(timeoutMs)]),
    );
    if (exitCode !== 0) throw new Error(`exit code ${exitCode}`);
    survivors = stdout.text.trim();
  }
  return survivors;
}

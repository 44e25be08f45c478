/** Freezes and thaws a pod's processes, through exec. */
import type { KubeConfig } from '@kubernetes/client-node';
import { containerName } from '../api/devcontainer.ts';
import { exec } from '../kube/exec.ts';
import type { Pod } from '../kube/objects.ts';
import { serviceShell } from './pod/layout.ts';
import { scripts } from './scripts/assembled.ts';

const timeoutMs = 10_000;
const scriptFor = { freeze: scripts.pause, thaw: scripts.resume };

/**
 * Lets a pod refuse a signal that arrives late. A generation has one `state`, so generations put pauses and resumes in
 * order whoever sends them. Epochs would not: they begin again when the Lease is deleted.
 */
export interface Fence {
  /** The generation of the DevContainer that asks for this signal. */
  generation: number;
  /** Asks the API server, not a cache. Called only after a refusal, to tell a late signal from a restore of etcd. */
  liveGeneration(): Promise<number | undefined>;
}

/**
 * Resolves with the names of the processes that a freeze could not stop. Each container signals those of its own
 * user; they share their processes, so the last one sees what is left of all.
 */
export async function signalPod(
  config: KubeConfig,
  pod: Pod,
  signal: keyof typeof scriptFor,
  fence: Fence,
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
    const command = [...shell, '-c', scriptFor[signal], signal, String(fence.generation)];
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

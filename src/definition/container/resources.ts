import type { Metadata } from '../devcontainer/schema.ts';
import { addNotice, type Setting } from '../draft.ts';
import { DefinitionError } from '../error.ts';
import type { Plan } from '../types.ts';
import { addMount } from './mounts.ts';

export function setCpus({ container, where }: Setting, written: string): void {
  if (!/^\d*\.?\d+$/.test(written)) throw new DefinitionError(where(), `cpus must be a number, not "${written}"`);
  container.limits.cpus = Number(written);
}

/** A pod cannot request `all` GPUs, so any value that is not a number requests one. */
export function setGpus({ container }: Setting, written: string): void {
  container.limits.gpus = /^\d+$/.test(written) ? Number(written) : 1;
}

export function setSharedMemory(setting: Setting, bytes: number): void {
  addMount(setting, { type: 'tmpfs', target: '/dev/shm', bytes });
}

export function setPlatform(setting: Setting, platform: string): void {
  const [, architecture] = /^linux\/(\w+)/.exec(platform) ?? [];
  if (architecture) setting.draft.pod.architecture = architecture === 'x86_64' ? 'amd64' : architecture;
  else addNotice(setting, `the platform ${platform} is ignored: write linux/<architecture>`);
}

/** Merges one layer's `hostRequirements`. For each resource, the highest value of any layer wins. */
export function raiseRequirements(
  setting: Setting,
  merged: Plan['hostRequirements'],
  { gpu, ...requested }: NonNullable<Metadata['hostRequirements']>,
): void {
  for (const key of ['cpus', 'memory', 'storage'] as const) {
    if (requested[key]) merged[key] = Math.max(merged[key] ?? 0, requested[key]);
  }
  if (gpu === 'optional') addNotice(setting, 'the optional GPU is not requested; request one in resources.limits');
  else if (gpu) setting.container.limits.gpus ??= 1;
  if (typeof gpu === 'object') addNotice(setting, "a GPU's cores and memory cannot be requested; use pod.nodeSelector");
}

import { DefinitionError } from '../error.ts';
import { notice, type Setting } from '../draft.ts';
import { addMount } from './mounts.ts';
import type { Metadata } from '../devcontainer/schema.ts';
import type { Plan } from '../types.ts';

export function setCpus({ container, where }: Setting, written: string): void {
  if (!/^\d*\.?\d+$/.test(written)) throw new DefinitionError(where(), `cpus must be a number, not "${written}"`);
  container.limits.cpus = Number(written);
}

/** A pod cannot ask for `all` GPUs, so anything but a number is one. */
export function setGpus({ container }: Setting, written: string): void {
  container.limits.gpus = /^\d+$/.test(written) ? Number(written) : 1;
}

export function setSharedMemory(setting: Setting, bytes: number): void {
  addMount(setting, { type: 'tmpfs', target: '/dev/shm', bytes });
}

export function setPlatform(setting: Setting, platform: string): void {
  const [, architecture] = /^linux\/(\w+)/.exec(platform) ?? [];
  if (architecture) setting.draft.pod.architecture = architecture === 'x86_64' ? 'amd64' : architecture;
  else notice(setting, `the platform ${platform} is left out: write linux/<architecture>`);
}

/** Each requirement is the greatest that any layer asks for. */
export function raiseRequirements(
  setting: Setting,
  sofar: Plan['hostRequirements'],
  { gpu, ...asked }: NonNullable<Metadata['hostRequirements']>,
): void {
  for (const key of ['cpus', 'memory', 'storage'] as const) {
    if (asked[key]) sofar[key] = Math.max(sofar[key] ?? 0, asked[key]);
  }
  if (gpu === 'optional') notice(setting, 'the optional GPU is not requested; ask for one in resources.limits');
  else if (gpu) setting.container.limits.gpus ??= 1;
  if (typeof gpu === 'object') notice(setting, "a GPU's cores and memory cannot be requested; use pod.nodeSelector");
}

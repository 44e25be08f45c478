/** Linux starts no program that has a variable or an argument of 128 KiB or more. Pure. */
import type { V1Pod } from '@kubernetes/client-node';
import type { Cause } from '../runtime/conditions.ts';

/** The kernel's MAX_ARG_STRLEN. For a variable it includes the name, the `=` and a closing NUL. */
const limitBytes = 128 * 1024;

export function whyTooLarge(variables: { name: string; value?: string }[]): Cause | undefined {
  const found = variables.find(({ name, value = '' }) => Buffer.byteLength(`${name}=${value}`) >= limitBytes);
  if (!found) return undefined;
  const message =
    `The variable ${found.name} has ${Buffer.byteLength(found.value ?? '')} bytes, and Linux starts no program ` +
    'with a variable of 128 KiB or more. Mount the value as a file instead.';
  return { reason: 'InvalidSpec', message };
}

/** Checks what the manifest spells out. Values from Secrets and ConfigMaps are checked only once a pod has failed. */
export function whyPodCannotStart({ spec }: V1Pod): Cause | undefined {
  // Kubernetes turns each `$$` into `$`.
  const expanded = (text = ''): string => text.replaceAll('$$', '$');
  for (const { name, env = [], command = [], args = [] } of [...(spec!.initContainers ?? []), ...spec!.containers]) {
    const cause = whyTooLarge(env.map((variable) => ({ name: variable.name, value: expanded(variable.value) })));
    if (cause) return cause;
    if ([...command, ...args].some((text) => Buffer.byteLength(expanded(text)) >= limitBytes)) {
      const message =
        `The container ${name} would get its commands and variables in an argument of 128 KiB or more, which Linux ` +
        'refuses. Move long commands and values into files.';
      return { reason: 'InvalidSpec', message };
    }
  }
  return undefined;
}

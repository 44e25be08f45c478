import { hooks, type Metadata } from './schema.ts';
import type { LifecycleCommand } from '../types.ts';

type Written = Metadata['postCreateCommand'];

const argvOf = (line: string | string[]): string[] => (typeof line === 'string' ? ['/bin/sh', '-c', line] : line);

export function processesOf(command: Written): LifecycleCommand['processes'] {
  if (!command) return [];
  if (typeof command === 'string' || Array.isArray(command))
    return command.length > 0 ? [{ argv: argvOf(command) }] : [];
  return Object.entries(command).flatMap(([name, line]) => processesOf(line).map(({ argv }) => ({ name, argv })));
}

/** Commands accumulate: hook by hook, and within a hook layer by layer. */
export function lifecycleOf(layers: (Metadata & { id?: unknown })[]): LifecycleCommand[] {
  return hooks
    .flatMap((hook) =>
      layers.map(({ id, [hook]: command }) => ({
        hook,
        feature: typeof id === 'string' ? id : undefined,
        processes: processesOf(command),
      })),
    )
    .filter(({ processes }) => processes.length > 0);
}

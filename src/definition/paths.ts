import { posix } from 'node:path';
import type { Sources } from './types.ts';

export const workspacesFolder = '/workspaces';

/** Paths in a configuration start at its file's folder. */
export function configFolder({ configPath }: Pick<Sources, 'configPath'>): string {
  return posix.dirname(configPath ?? '.');
}

/** A path as written in a file of `folder`, made relative to the checkout. It starts with `..` if it leaves it. */
export function inCheckout({ checkout }: Sources, folder: string, path: string): string {
  return posix.relative(checkout, posix.resolve(checkout, folder, path)) || '.';
}

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

import { posix } from 'node:path';
import { DefinitionError } from '../error.ts';

const topLevelPaths = ['.devcontainer/devcontainer.json', '.devcontainer.json'];
export const standardConfigPaths = [...topLevelPaths, '.devcontainer/*/devcontainer.json'];

export interface Discovery {
  /** The candidates that exist in the checkout: files at the standard paths, and `configPath`. */
  found: string[];
  configPath?: string | undefined;
  /** Whether `spec.config` names an image, so that no file is needed. */
  optional: boolean;
}

/**
 * Chooses the devcontainer.json to use: `configPath` if it is set, then the first top-level path that exists, then the
 * file in a subfolder. The specification gives no order to subfolders, so several are an error.
 */
export function chooseConfig({ found, configPath, optional }: Discovery): string | undefined {
  const listed = found.toSorted().join(', ') || 'none';
  if (configPath !== undefined) {
    const wanted = posix.normalize(configPath);
    if (found.includes(wanted)) return wanted;
    throw new DefinitionError(configPath, `is not in the checkout (found: ${listed})`, 'ConfigNotFound');
  }
  const chosen = topLevelPaths.find((path) => found.includes(path));
  if (chosen) return chosen;
  if (found.length > 1) {
    throw new DefinitionError('devcontainer.json', `found ${listed}; choose one with configPath`, 'ConfigAmbiguous');
  }
  if (found.length === 1 || optional) return found[0];
  const problem = `found none in ${standardConfigPaths.join(', ')}; add one, or set configPath or config.image`;
  throw new DefinitionError('devcontainer.json', problem, 'ConfigNotFound');
}

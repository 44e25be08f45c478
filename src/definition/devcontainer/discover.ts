import { posix } from 'node:path';
import { DefinitionError } from '../error.ts';

const topPlaces = ['.devcontainer/devcontainer.json', '.devcontainer.json'];
export const standardConfigPaths = [...topPlaces, '.devcontainer/*/devcontainer.json'];

export interface Discovery {
  /** The files that exist, of those in the standard places and the one asked for. */
  found: string[];
  configPath?: string | undefined;
  /** An inline configuration names an image, so no file is needed. */
  optional: boolean;
}

/** The specification gives the two top-level places precedence, in order. Subfolders are equals. */
export function chooseConfig({ found, configPath, optional }: Discovery): string | undefined {
  const listed = found.toSorted().join(', ') || 'none';
  if (configPath !== undefined) {
    const wanted = posix.normalize(configPath);
    if (found.includes(wanted)) return wanted;
    throw new DefinitionError(configPath, `is not in the checkout (found: ${listed})`, 'ConfigNotFound');
  }
  const chosen = topPlaces.find((place) => found.includes(place));
  if (chosen) return chosen;
  if (found.length > 1) {
    throw new DefinitionError('devcontainer.json', `found ${listed}; choose one with configPath`, 'ConfigAmbiguous');
  }
  if (found.length === 1 || optional) return found[0];
  const problem = `found none in ${standardConfigPaths.join(', ')}; add one, or set configPath or config.image`;
  throw new DefinitionError('devcontainer.json', problem, 'ConfigNotFound');
}

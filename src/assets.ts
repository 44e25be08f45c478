import { readFileSync } from 'node:fs';

/** The root of the npm package. This works because the file is one level below it, in `src` and in `dist` alike. */
export const packageRoot: URL = new URL('../', import.meta.url);

export function readAsset(path: string): string {
  return readFileSync(new URL(path, packageRoot), 'utf8');
}

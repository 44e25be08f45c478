import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

/**
 * A link to a file that only this user can read, and that redirects to the address. The file is removed at exit.
 * A browser's command line is no place for a secret, since every user of the machine can list it.
 */
export function privateLink(address: string): string {
  const folder = mkdtempSync(join(tmpdir(), 'berth-dashboard-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const file = join(folder, 'open.html');
  writeFileSync(file, `<!doctype html><meta http-equiv="refresh" content="0;url=${address}">`, { mode: 0o600 });
  return pathToFileURL(file).href;
}

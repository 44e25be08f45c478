import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { say } from './terminal.ts';

const openers: Partial<Record<NodeJS.Platform, string>> = { darwin: 'open', win32: 'explorer' };

/** Opens a link with the desktop's default program, without waiting for that program. */
export async function launch(link: string): Promise<void> {
  const opener = openers[process.platform] ?? 'xdg-open';
  const child = spawn(opener, [link], { stdio: 'ignore', detached: true });
  child.unref();
  await once(child, 'spawn').catch(() => say(`${opener} is not installed, so open the link yourself`));
}

import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

const maxOutputBytes = 64 * 1024 * 1024;

/**
 * Runs a git command that only reads a checkout's repository. Whoever worked in the checkout wrote its configuration,
 * so git gets no credentials, may use no network protocol, and starts no file system monitor.
 */
export function gitReading(checkout: string, args: string[]): { ok: boolean; stdout: string } {
  const options = ['--git-dir', join(checkout, '.git'), '-c', 'core.fsmonitor='];
  const env = { PATH: process.env.PATH, GIT_ALLOW_PROTOCOL: 'none' };
  const { status, stdout } = spawnSync('git', [...options, ...args], { env, maxBuffer: maxOutputBytes });
  return { ok: status === 0, stdout: new TextDecoder().decode(stdout ?? undefined) };
}

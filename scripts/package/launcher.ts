#!/usr/bin/env node
/** The installed `berth`. It runs on any Node, and starts itself again under a newer one if it has to. */
import { spawn, spawnSync } from 'node:child_process';
import { constants } from 'node:os';
import { fileURLToPath } from 'node:url';

const needed = 24;
const relaunchMarker = 'BERTH_LAUNCHER';
const relativeUrl = (path: string): URL => new URL(path, import.meta.url);

if (parseInt(process.versions.node) < needed) {
  relaunchUnder(findNode());
} else {
  if (process.env[relaunchMarker]) endWithLauncher();
  void import(relativeUrl('main.js').href);
}

function findNode(): string {
  const script = fileURLToPath(relativeUrl('../scripts/package/find-node.sh'));
  const { error, status, stdout } = spawnSync('bash', [script], { stdio: ['ignore', 'pipe', 'inherit'] });
  if (error) console.error(`berth: Node ${needed} or later is needed, and this is ${process.version}`);
  return status === 0 ? stdout.toString().trim() : process.exit(1);
}

function relaunchUnder(node: string): void {
  const env = { ...process.env, [relaunchMarker]: '1' };
  const child = spawn(node, process.argv.slice(1), { env, stdio: ['inherit', 'inherit', 'inherit', 'ipc'] });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
  child.on('exit', (code, signal) => process.exit(code ?? 128 + constants.signals[signal!]));
}

/** SIGKILL cannot be passed on, and an operator that outlived it would keep the Lease. */
function endWithLauncher(): void {
  delete process.env[relaunchMarker];
  process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
  process.channel?.unref();
}

/** Restarts the servers of a run. Only for a cluster and a PostgreSQL that nothing else uses: see scripts/stress.sh. */
import { spawn } from 'node:child_process';
import { openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { until } from '../support/wait.ts';
import { client } from '../support/world.ts';

const folder = process.env.CLUSTER_DIR;

/** Kills a daemon of the cluster, and resolves with a function that starts it again. */
export async function killDaemon(name) {
  const pidFile = join(folder, `${name}.pid`);
  const pid = Number(readFileSync(pidFile, 'utf8'));
  const read = (file) => readFileSync(`/proc/${pid}/${file}`, 'utf8').split('\0').slice(0, -1);
  const [[program, ...args], variables] = [read('cmdline'), read('environ')];
  const env = Object.fromEntries(variables.map((it) => it.split(/=(.*)/s, 2)));
  process.kill(pid, 'SIGKILL');
  await until(() => Promise.try(() => read('cmdline').length === 0).catch(() => true));
  return function start() {
    const log = openSync(join(folder, 'log', name), 'a');
    const child = spawn(program, args, { env, stdio: ['ignore', log, log] });
    // It may find its port still taken by the one that was killed.
    child.on('exit', (code) => code && start()).unref();
    writeFileSync(pidFile, String(child.pid));
  };
}

export function apiServerReady() {
  const isReady = async () => (await (await client.open({ path: '/readyz' })).text()) === 'ok';
  return until(() => isReady().catch(() => false), Boolean, { timeoutMs: 180_000, everyMs: 200 });
}

/** When one of its processes is killed, PostgreSQL ends all the others and starts again from its write-ahead log. */
export async function crashPostgresql({ directUrl }) {
  const connection = new pg.Client({ connectionString: directUrl }).on('error', () => {});
  await connection.connect();
  const { rows } = await connection.query('SELECT pg_backend_pid() AS pid');
  process.kill(rows[0].pid, 'SIGKILL');
  await connection.end();
}

/**
 * Creates, edits and deletes objects at a steady rate, on both databases, and fails if the operator's memory, its
 * connections or its tables keep growing.
 */
import { readdirSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { devContainers } from '../../src/api/devcontainer.ts';
import { watchers } from '../../src/api/watcher.ts';
import { providers } from '../support/databases.ts';
import { Kubelet } from '../support/kubelet.ts';
import { preload } from '../support/preload.ts';
import { serve } from '../support/target.ts';
import { world } from '../support/world.ts';
import { flags, scoped } from './harness.ts';

const { minutes, lanes } = flags({ minutes: 30, lanes: 3 });
const cycleMs = 10_000;
const longWait = { timeoutMs: 600_000, everyMs: 500 };
const tables = ['devcontainer_lifecycle_state', 'devcontainer_transition', 'watcher_run', 'watcher_attempt'];
const samples = 60;
/** How far the last third of the run may be above the middle one. The first third is for caches to fill. */
const allowed = { heapMiB: 1.05, rssMiB: 1.1, sockets: 1.25, rows: 1.1 };

/** Creates, edits and deletes one DevContainer and five Watchers, whose names are never used again. */
async function runCycle(w, name, { url, port }) {
  const specs = [
    { http: { url }, succeedWhen: 'body.count > 0', observe: { count: 'body.count' } },
    { http: { url, body: name, method: 'POST' }, succeedWhen: `text == "${name}"`, wait: { maxAttempts: 10 } },
    { http: { url: `${url}hang` }, wait: { timeout: '3s', attemptTimeout: '1s' } },
    { tcp: { host: '127.0.0.1', port } },
    { resource: { apiVersion: 'v1', kind: 'Pod', name }, wait: { interval: '5s' } },
  ];
  const names = specs.map((_, index) => `${name}-${index}`);
  await Promise.all(specs.map((spec, index) => w.watcher(names[index], spec)));
  await w.devContainer(name, { storage: { whenDeleted: 'Delete' } });
  await w.phase(name, 'running', longWait);
  for (const it of names) await w.until(watchers, it, ({ status }) => status.finishedAt, longWait);
  await w.annotate(watchers, names[0], { 'berth.dev/rerun': 'again' });
  await w.patch(devContainers, name, { spec: { state: 'stopped' } });
  await w.phase(name, 'stopped', longWait);
  await Promise.all([w.delete(devContainers, name), ...names.map((it) => w.delete(watchers, it))]);
}

async function measure({ operator, database }, nth) {
  operator.child.kill('SIGUSR2');
  const { heapUsed, rss } = await operator.logged('^memory', nth);
  const folder = `/proc/${operator.child.pid}/fd`;
  const isSocket = (fd) => Promise.try(() => readlinkSync(`${folder}/${fd}`).startsWith('socket:')).catch(() => false);
  const sockets = (await Promise.all(readdirSync(folder).map(isSocket))).filter(Boolean).length;
  const [{ rows }] = await database.query(
    `SELECT ${tables.map((it) => `(SELECT COUNT(*) FROM ${it})`).join('+')} AS rows`,
  );
  const inMiB = (bytes) => Math.round((bytes / 2 ** 20) * 10) / 10;
  return { heapMiB: inMiB(heapUsed), rssMiB: inMiB(rss), sockets, rows: Number(rows) };
}

async function churn(t, provider) {
  const w = await world(t, { provider, env: preload('heap'), args: ['--retention', '1m'] });
  const target = await serve(t, (count, { url }) => (url === '/hang' ? undefined : { count }));
  const failures = [];
  const measurements = [];
  let cycles = 0;
  // Each worker waits for its cycle to end, so a busy machine lowers the rate instead of raising the number of objects.
  const worker = async () => {
    while (measurements.length < samples) await Promise.all([runCycle(w, `c${++cycles}`, target), sleep(cycleMs)]);
  };
  const sample = async () => {
    while (measurements.length < samples) {
      await sleep((minutes * 60_000) / samples);
      measurements.push(await measure(w, measurements.length + 1));
      console.log(provider, measurements.length, JSON.stringify(measurements.at(-1)));
    }
  };
  await Promise.all([sample(), ...Array.from({ length: lanes }, worker)]);

  const third = samples / 3;
  const median = (from, key) =>
    measurements
      .slice(from * third, (from + 1) * third)
      .map((it) => it[key])
      .sort((a, b) => a - b)[third / 2];
  const leaderships = w.operator.lines.filter(({ msg }) => msg === 'leading').length;
  console.log(`${provider}: ${cycles} DevContainers, ${cycles * 5} Watchers, ${leaderships} leadership(s)`);
  for (const [key, factor] of Object.entries(allowed)) {
    console.log(`${provider}: median ${key} by thirds: ${[0, 1, 2].map((from) => median(from, key)).join(', ')}`);
    if (median(2, key) > median(1, key) * factor) failures.push(`${key} keeps growing`);
  }
  return failures.map((failure) => `${provider}: ${failure}`);
}

await Kubelet.start();
const failures = (await Promise.all(providers.map((provider) => scoped((t) => churn(t, provider))))).flat();
console.log(failures.join('\n') || 'Nothing grew by more than is allowed.');
process.exit(failures.length > 0 ? 1 : 0);

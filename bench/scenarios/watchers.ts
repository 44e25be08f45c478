/** Many Watchers at a five-second interval. Rate and lateness are read from the committed rows. */
import { setTimeout as sleep } from 'node:timers/promises';
import { providers } from '../../test/support/databases.ts';
import { until } from '../../test/support/wait.ts';
import { watchers } from '../../src/api/watcher.ts';
import { World } from '../../test/support/world.ts';
import { forEach, ms, names, number, quantile, usageOf, writesTo } from '../measure.ts';
import { answering } from '../target.ts';

const [intervalMs, windowMs] = [5000, 20_000];

/** SQLite gives times as text, and PostgreSQL as dates in this machine's zone. Only differences are used. */
const timeOf = (value) => new Date(value).getTime();

export async function* measure(scale) {
  const all = names('watcher', 10_000 * scale);
  const url = `http://127.0.0.1:${await answering(503)}`;
  for (const provider of providers.filter((it) => it === (process.env.PROVIDER ?? it))) {
    const w = await World.create({ provider, direct: true });
    await w.start();
    await forEach(all, (name) =>
      w.watcher(name, { http: { url }, wait: { interval: `${intervalMs}ms`, timeout: '1h' } }),
    );
    // A poll, since a watch of all these Watchers would add to the load that is measured.
    await until(
      () => w.get(watchers, all.at(-1)),
      ({ status }) => status.phase === 'waiting',
      { timeoutMs: 600_000 },
    );
    await until(
      () => w.database.query('SELECT COUNT(*) AS runs FROM watcher_run'),
      ([{ runs }]) => Number(runs) === all.length,
    );
    await sleep(3 * intervalMs);

    const before = { writes: await writesTo('watchers'), ...usageOf(w.operator), at: new Date() };
    await sleep(windowMs);
    const after = { ...usageOf(w.operator), at: new Date(), writes: await writesTo('watchers') };
    await w.operator.stop();
    const rows = await w.database.query(`
      SELECT uid, "dueAt", "startedAt", "finishedAt" FROM watcher_attempt
      WHERE "startedAt" >= '${before.at.toISOString()}' AND "startedAt" < '${after.at.toISOString()}' AND outcome = 'notYet'
      ORDER BY uid, number`);
    // From one interval after the attempt before was due, until the answer to this one: commit and probe included.
    const lateness = rows.flatMap((row, index) =>
      rows[index - 1]?.uid === row.uid ? [timeOf(row.finishedAt) - timeOf(rows[index - 1].dueAt) - intervalMs] : [],
    );
    const seconds = (after.at - before.at) / 1000;
    const figures = [
      `${number(rows.length / seconds)} attempts/s`,
      `p99 lateness ${ms(quantile(lateness, 0.99))}`,
      `${number((after.writes - before.writes) / seconds)} API writes/s`,
      `${number(after.memory)} MiB`,
      `${number((after.cpuMs - before.cpuMs) / seconds / 10)}% of a core`,
    ];
    yield { work: `${number(all.length)} Watchers at 5 s, ${provider}`, berth: figures.join(', ') };
  }
}

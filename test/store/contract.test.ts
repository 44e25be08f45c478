/** One suite for both databases. */
import test from 'ava';
import { pino } from 'pino';
import { extendTrail } from '../../src/controllers/devcontainer/history/transitions.ts';
import { Database } from '../../src/store/database.ts';
import { loadLiveDevContainers, recordTransitions } from '../../src/store/devcontainers.ts';
import { History } from '../../src/store/history.ts';
import { limits } from '../../src/store/pruning.ts';
import { keepPruning, prune } from '../../src/store/retention.ts';
import { loadCurrentRuns, saveRuns } from '../../src/store/watchers.ts';
import { StoreUnavailable, Writer } from '../../src/store/writer.ts';
import {
  begin,
  conclude,
  deleted,
  finishAttempt,
  openAttempt,
  retire,
  wantedBy,
} from '../../src/controllers/watcher/run/run.ts';
import { createDatabase, providers } from '../support/databases.ts';
import { checkTransitions } from '../support/invariants.ts';
import { until } from '../support/wait.ts';

const log = pino({ level: 'silent' });
const all = { limit: 1000 };
const longAgo = new Date('2001-02-03T04:05:06.789Z');

async function open(t, provider) {
  const real = await createDatabase(provider);
  const cleanUps = [() => real.drop()];
  t.teardown(async () => {
    for (const cleanUp of cleanUps.toReversed()) await cleanUp();
  });
  async function connect() {
    const database = await Database.open(real.url, log);
    cleanUps.push(() => database.disconnect());
    return database;
  }
  /** A writer on a connection of its own, whose leadership nobody contests. */
  async function lead(epoch) {
    const ended = new AbortController();
    const leadership = {
      epoch,
      signal: ended.signal,
      check: () => ended.signal.throwIfAborted(),
      raiseEpoch: async (higher) => void (leadership.epoch = higher),
      end: () => ended.abort(),
    };
    const writer = new Writer(await connect(), leadership, `leader-${epoch}`, log);
    const running = writer.run({ load: async () => {}, changed: () => {} });
    cleanUps.push(() => (ended.abort(), running));
    await until(() => writer.available);
    return Object.assign(writer, { leadership });
  }
  return { real, connect, lead };
}

async function store(t, provider) {
  const opened = await open(t, provider);
  const database = await opened.connect();
  return { ...opened, database, history: new History(database), writer: await opened.lead(1) };
}

function recording(uid, phases, { trail = [], at = new Date(), memory = {} } = {}) {
  const transitions = phases.reduce(
    (before, to) =>
      extendTrail(uid, before, to, { reason: to === 'discovered' ? 'Created' : 'Test', message: 'a\0b' }, at),
    trail,
  );
  return { uid, namespace: 'team', name: 'api', createdAt: at.toISOString(), transitions, memory };
}

function newRun(uid, previous, at = new Date()) {
  const spec = { http: { url: 'http://a', body: 'a\0\ud800' }, evidence: { runId: `id-${uid}` } };
  return begin(wantedBy({ metadata: { uid, namespace: 'team', name: 'gate' }, spec }), previous, undefined, at);
}

const save = (writer, ...changed) =>
  writer.commit(saveRuns, { runs: changed.map(({ run }) => run), attempts: changed.flatMap(({ last }) => last ?? []) });

for (const provider of providers) {
  test.serial(`${provider}: replicas that start together migrate once`, async (t) => {
    const { real, connect } = await open(t, provider);
    await Promise.all([connect(), connect(), connect()]);
    const applied = await real.query('SELECT migration_name FROM _prisma_migrations');
    t.true(applied.length > 0);
    t.is(new Set(applied.map((row) => row.migration_name)).size, applied.length);
  });

  test.serial(`${provider}: a schema that is newer than the program is refused`, async (t) => {
    const { real, connect } = await open(t, provider);
    await connect();
    await real.query(`INSERT INTO _prisma_migrations (id, checksum, migration_name) VALUES ('a', 'b', '2999_future')`);
    await t.throwsAsync(connect(), { message: /2999_future, which is newer than this program/ });
  });

  test.serial(`${provider}: transitions are numbered in order, and a repeated write adds nothing`, async (t) => {
    const { writer, history } = await store(t, provider);
    const first = recording('u', ['discovered', 'starting'], { at: longAgo });
    const { transitions: trail } = await writer.commit(recordTransitions, first);
    t.deepEqual((await writer.commit(recordTransitions, first)).transitions, trail);
    await writer.commit(recordTransitions, recording('u', ['running'], { trail }));
    const { items } = await history.transitions('u', all);
    checkTransitions(items);
    t.like(items, [{ to: 'discovered', at: longAgo.toISOString() }, { to: 'starting' }, { to: 'running' }]);
    t.is(items.length, 3);
  });

  test.serial(
    `${provider}: a caller that is behind gets the newest transitions, and the state stored with them`,
    async (t) => {
      const { writer } = await store(t, provider);
      const { transitions: trail } = await writer.commit(recordTransitions, recording('u', ['discovered']));
      await writer.commit(
        recordTransitions,
        recording('u', ['starting', 'failed'], { trail, memory: { restarts: 5 } }),
      );
      for (const behind of [trail, []]) {
        const answer = await writer.commit(recordTransitions, recording('u', [], { trail: behind }));
        t.like(answer, { memory: { restarts: 5 }, transitions: [{ seq: 1 }, { seq: 2 }, { seq: 3, to: 'failed' }] });
      }
    },
  );

  test.serial(`${provider}: many writes at once are all committed, and listed page by page`, async (t) => {
    const { writer, history, database } = await store(t, provider);
    const uids = Array.from({ length: 1200 }, (_, index) => `u${index}`);
    const phasesOf = (index) => (index % 2 ? ['discovered', 'deleted'] : ['discovered']);
    await Promise.all(uids.map((uid, index) => writer.commit(recordTransitions, recording(uid, phasesOf(index)))));
    const first = await history.devContainers('team', all);
    const second = await history.devContainers('team', { ...all, after: first.next });
    t.deepEqual(
      [...first.items, ...second.items].map(({ uid }) => uid),
      uids,
    );
    t.is(second.next, undefined);
    t.is((await database.use(loadLiveDevContainers)).length, 600);
    t.deepEqual((await history.devContainers('other', all)).items, []);
  });

  test.serial(`${provider}: a run and its newest attempt come back exactly as they were saved`, async (t) => {
    const { writer, database, history } = await store(t, provider);
    const first = openAttempt(newRun('w', undefined, longAgo), longAgo, longAgo);
    await save(writer, first);
    const second = openAttempt(first, longAgo, longAgo);
    const last = finishAttempt(
      second.last,
      { outcome: 'met', summary: 'é', code: 200, observed: { a: [1, null] } },
      longAgo,
    );
    await writer.commit(saveRuns, { runs: [], attempts: [second.last, last] });
    const plain = (value) => JSON.parse(JSON.stringify(value));
    t.deepEqual(plain(await database.use(loadCurrentRuns)), plain([{ run: second.run, last }]));
    t.like((await history.runs({ namespace: 'team', runId: 'id-w' }, all)).items, [{ attempts: 2 }]);
  });

  test.serial(`${provider}: attempts are paged across runs`, async (t) => {
    const { writer, history } = await store(t, provider);
    let progress;
    for (let run = 1; run <= 3; run++) {
      progress = newRun('w', progress?.run);
      for (let attempt = 1; attempt <= 3; attempt++)
        await save(writer, (progress = openAttempt(progress, longAgo, longAgo)));
    }
    async function walk(run, after) {
      const { items, next } = await history.attempts('w', run, { limit: 2, after });
      return [...items.map((it) => `${it.run}.${it.number}`), ...(next ? await walk(run, next) : [])];
    }
    t.is((await walk()).join(' '), '1.1 1.2 1.3 2.1 2.2 2.3 3.1 3.2 3.3');
    t.is((await walk(2)).join(' '), '2.1 2.2 2.3');
  });

  test.serial(`${provider}: a run's oldest attempts are pruned`, async (t) => {
    const { writer, history } = await store(t, provider);
    const { last } = openAttempt(newRun('w'), longAgo, longAgo);
    const attempts = Array.from({ length: limits.attemptsPerRun + 100 }, (_, index) => ({
      ...last,
      number: index + 1,
    }));
    for (let start = 0; start < attempts.length; start += 500) {
      await writer.commit(saveRuns, { runs: [], attempts: attempts.slice(start, start + 500) });
    }
    t.like((await history.attempts('w', 1, { limit: 1 })).items, [{ number: 101 }]);
  });

  test.serial(`${provider}: a flapping DevContainer keeps its newest transitions, without a gap`, async (t) => {
    const { writer, real } = await store(t, provider);
    const kept = limits.transitionsPerDevContainer;
    const stored = async (uid) => {
      const [row] = await real.query(
        `SELECT MIN(seq) AS first, MAX(seq) AS last, COUNT(*) AS count FROM devcontainer_transition WHERE uid = '${uid}'`,
      );
      return Object.values(row).map(Number);
    };
    await writer.commit(recordTransitions, recording('calm', ['discovered', 'stopped']));
    let { transitions: trail } = await writer.commit(recordTransitions, recording('u', ['discovered', 'starting']));
    const flap = async (times) => {
      const next = recording('u', Array(times).fill('starting'), { trail });
      trail = (await writer.commit(recordTransitions, next)).transitions;
    };
    while (trail.at(-1).seq < kept + 250) await flap(100);
    const last = trail.at(-1).seq;
    t.deepEqual(await stored('u'), [last - kept + 1, last, kept]);
    await flap(1);
    t.deepEqual(await stored('u'), [last - kept + 2, last + 1, kept]);
    t.deepEqual(await stored('calm'), [1, 2, 2]);
  });

  test.serial(`${provider}: a Watcher that is rerun without end keeps its newest runs`, async (t) => {
    const { writer, real } = await store(t, provider);
    const { run, last } = retire(openAttempt(newRun('w'), longAgo, longAgo), deleted, new Date());
    const numbered = (number, uid = 'w') => ({
      run: { ...run, uid, run: number },
      last: { ...last, uid, run: number },
    });
    await save(
      writer,
      numbered(1, 'calm'),
      ...Array.from({ length: limits.earlierRuns + 5 }, (_, n) => numbered(n + 1)),
    );
    await save(writer, numbered(limits.earlierRuns + 6));
    for (const table of ['watcher_run', 'watcher_attempt']) {
      const rows = await real.query(
        `SELECT uid, MIN(run) AS first, COUNT(*) AS count FROM ${table} GROUP BY uid ORDER BY uid`,
      );
      t.deepEqual(
        rows.map(({ uid, first, count }) => `${uid}: ${count} from ${first}`),
        ['calm: 1 from 1', `w: ${limits.earlierRuns} from 7`],
      );
    }
  });

  test.serial(`${provider}: a Watcher's oldest runs go when its runs hold too many attempts together`, async (t) => {
    const { writer, history } = await store(t, provider);
    const { run, last } = retire(openAttempt(newRun('w'), longAgo, longAgo), deleted, new Date());
    // A run's row has the count, so its last attempt can stand for all of them.
    const attempts = limits.attemptsPerRun;
    for (let number = 1; number <= 13; number++)
      await save(writer, { run: { ...run, run: number, attempts }, last: { ...last, run: number, number: attempts } });
    const runsOf = async (page) => (await page).items.map((it) => it.run).join();
    t.is(await runsOf(history.runs({ namespace: 'team' }, all)), '4,5,6,7,8,9,10,11,12,13');
    t.is(await runsOf(history.attempts('w', undefined, all)), '4,5,6,7,8,9,10,11,12,13');
  });

  test.serial(`${provider}: a deposed leader commits nothing, and no epoch is used twice`, async (t) => {
    const { writer, lead, history, real } = await store(t, provider);
    const successor = await lead(1);
    t.is(successor.leadership.epoch, 2);
    await t.throwsAsync(writer.commit(recordTransitions, recording('u', ['discovered'])), {
      instanceOf: StoreUnavailable,
    });
    await until(() => writer.leadership.signal.aborted);
    t.deepEqual((await history.transitions('u', all)).items, []);
    await successor.markCleanShutdown();
    const runs = await real.query('SELECT * FROM operator_run ORDER BY epoch');
    t.deepEqual(
      runs.map((run) => [run.epoch, run.cleanShutdownAt !== null]),
      [
        [1, false],
        [2, true],
      ],
    );
  });

  test.serial(`${provider}: a batch that fails is refused whole, and the writer recovers`, async (t) => {
    const { writer, history } = await store(t, provider);
    const innocent = writer.commit(recordTransitions, recording('u', ['discovered']));
    const broken = writer.commit((tx) => tx.$executeRaw`DELETE FROM no_such_table`, undefined);
    await Promise.all([t.throwsAsync(innocent), t.throwsAsync(broken)]);
    t.deepEqual((await history.transitions('u', all)).items, []);
    await until(() => writer.available);
    t.is((await writer.commit(recordTransitions, recording('u', ['discovered']))).transitions[0].seq, 1);
  });

  test.serial(`${provider}: one long history is pruned in several commits, and its run goes last`, async (t) => {
    const { writer, real } = await store(t, provider);
    const { run, last } = retire(openAttempt(newRun('long', undefined, longAgo), longAgo, longAgo), deleted, longAgo);
    const attempts = Array.from({ length: 1500 }, (_, index) => ({ ...last, number: index + 1 }));
    await writer.commit(saveRuns, { runs: [run], attempts });
    const sizeOf = async (table) => (await real.query(`SELECT uid FROM ${table}`)).length;
    for (const left of [
      [1, 500],
      [0, 0],
    ]) {
      await writer.commit(prune, new Date());
      t.deepEqual([await sizeOf('watcher_run'), await sizeOf('watcher_attempt')], left);
      t.deepEqual(await real.query('SELECT number FROM watcher_attempt WHERE number <= 1000'), []);
    }
  });

  test.serial(`${provider}: retention removes what ended long ago, and nothing that still exists`, async (t) => {
    const { writer, real } = await store(t, provider);
    const soon = new Date(Date.now() + 3_600_000);
    await writer.commit(recordTransitions, recording('alive', ['discovered', 'stopped'], { at: longAgo }));
    await writer.commit(recordTransitions, recording('recent', ['discovered', 'deleted'], { at: soon }));
    await writer.commit(recordTransitions, recording('ancient', ['discovered', 'deleted'], { at: longAgo }));
    const tried = (uid) => openAttempt(newRun(uid, undefined, longAgo), longAgo, longAgo);
    await save(writer, conclude(tried('alive'), deleted, longAgo), retire(tried('recent'), deleted, soon));
    await save(
      writer,
      ...Array.from({ length: 70 }, (_, index) => retire(tried(`ancient-${index}`), deleted, longAgo)),
    );

    void keepPruning(writer, 1000, writer.leadership.signal);
    await until(
      () => real.query('SELECT uid FROM watcher_run'),
      (rows) => rows.length <= 2,
    );
    for (const table of ['devcontainer_lifecycle_state', 'devcontainer_transition', 'watcher_run', 'watcher_attempt']) {
      t.deepEqual(
        await real.query(`SELECT DISTINCT uid FROM ${table} ORDER BY uid`),
        [{ uid: 'alive' }, { uid: 'recent' }],
        table,
      );
    }
  });
}

test.serial('postgresql: readers that take every connection they can get do not hold up the writer', async (t) => {
  const { connect } = await open(t, 'postgresql');
  const database = await connect();
  const released = Promise.withResolvers();
  const holding = (client) => client.$transaction(() => released.promise);
  const readers = Promise.allSettled(Array.from({ length: 20 }, () => database.use(holding)));
  t.is(await database.useWithPriority((client) => client.watcherRun.count()), 0);
  released.resolve();
  t.true((await readers).slice(4).every(({ status }) => status === 'fulfilled'));
});

test.serial('sqlite: a commit is on disk before it is acknowledged', async (t) => {
  const { database } = await store(t, 'sqlite');
  const pragma = async (name) => (await database.use((client) => client.$queryRawUnsafe(`PRAGMA ${name}`)))[0][name];
  t.deepEqual([await pragma('journal_mode'), Number(await pragma('synchronous'))], ['wal', 2]);
});

test.serial('postgresql: the URL can name a schema', async (t) => {
  const real = await createDatabase('postgresql');
  await real.query('CREATE SCHEMA "Berth"');
  const database = await Database.open(`${real.url}?schema=Berth`, log);
  t.teardown(() => database.disconnect().then(() => real.drop()));
  t.deepEqual(await database.use(loadCurrentRuns), []);
  t.deepEqual(await real.query('SELECT * FROM "Berth".watcher_run'), []);
});

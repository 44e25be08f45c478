import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import test from 'ava';
import Sqlite from 'better-sqlite3';
import { migrate } from '../../src/store/migrate.ts';
import { sqlite } from '../../src/store/sqlite.ts';
import { berth, berthPath } from '../support/process.ts';

async function store(t) {
  const folder = mkdtempSync(join(tmpdir(), 'berth-backups-'));
  const path = join(folder, 'berth.db');
  await migrate(sqlite(path));
  const live = new Sqlite(path).exec('PRAGMA journal_mode = WAL; INSERT INTO leader_epoch VALUES (1, 0)');
  t.teardown(() => (live.close(), rmSync(folder, { recursive: true })));
  /** Two rows that agree after each commit. */
  const advance = live.transaction(() => {
    live.exec(`UPDATE leader_epoch SET epoch = epoch + 1;
      INSERT INTO operator_run (epoch, identity, startedAt) SELECT epoch, 'a', 0 FROM leader_epoch`);
  });
  const env = { BERTH_DATABASE_URL: `file:${path}`, TMPDIR: folder };
  const tally = (it) => it.prepare('SELECT epoch, (SELECT COUNT(*) FROM operator_run) runs FROM leader_epoch').get();
  return { folder, path, live, advance, env, tally };
}

test('a backup of a store that is being written to is consistent, private, and includes what was only in the write-ahead log', async (t) => {
  const { folder, advance, env, tally } = await store(t);
  advance();
  const writing = setInterval(advance, 1);
  const result = await berth(['backup', join(folder, 'copy')], { env }).finally(() => clearInterval(writing));
  t.like(result, { code: 0, stdout: '', stderr: '' });
  const { epoch, runs } = tally(new Sqlite(join(folder, 'copy')));
  t.true(epoch > 0 && runs === epoch);
  t.is(statSync(join(folder, 'copy')).mode & 0o777, 0o600);
  t.deepEqual(readdirSync(folder).sort(), ['berth.db', 'berth.db-shm', 'berth.db-wal', 'copy']);
});

test('backup and restore work through pipes while a connection is open, and reuse no epoch', async (t) => {
  const { folder, live, advance, env, tally } = await store(t);
  advance();
  const options = { env: { ...process.env, ...env }, encoding: 'buffer' };
  const { stdout: input } = await promisify(execFile)(process.execPath, [berthPath, 'backup', '-'], options);
  advance();
  advance();
  t.like(await berth(['restore', '-'], { env, input }), { code: 0, stderr: '' });
  t.deepEqual(tally(live), { epoch: 4, runs: 1 });

  const elsewhere = join(folder, 'new/berth.db');
  t.is((await berth(['restore', '-', '--database-url', `file:${elsewhere}`], { env, input })).code, 0);
  t.deepEqual(tally(new Sqlite(elsewhere)), { epoch: 2, runs: 1 });
});

test('what cannot be backed up or restored gives one clear line, and changes nothing', async (t) => {
  const { folder, path, live, advance, env, tally } = await store(t);
  for (let count = 0; count < 2000; count++) advance();
  const file = (name, content) => (writeFileSync(join(folder, name), content), join(folder, name));
  await berth(['backup', join(folder, 'good')], { env });
  const good = readFileSync(join(folder, 'good'));
  const newer = file('newer', good);
  new Sqlite(newer).exec(`UPDATE _prisma_migrations SET migration_name = '9_next'`).close();
  const page = new Sqlite(join(folder, 'good')).prepare(`SELECT MAX(pageno) FROM dbstat WHERE name = 'operator_run'`);
  const start = (page.pluck().get() - 1) * 4096;
  const cases = [
    [['backup', path], /exists: name a new file/],
    [['backup', join(folder, 'no/such')], /the backup failed: ENOENT/],
    [['backup', '-', '--database-url', `file:${folder}/absent`], /absent does not exist/],
    [['backup', '-', '--database-url', 'postgres://me:hunter2@db/berth'], /^error: the database db.berth .*pg_dump/],
    [['restore', join(folder, 'absent')], /the restore failed: ENOENT/],
    [['restore', file('empty', '')], /the backup is damaged, or is not Berth's/],
    [['restore', file('cut', good.subarray(0, good.length / 2))], /the backup is damaged/],
    [['restore', file('torn', Buffer.from(good).fill(0, start, start + 4096))], /the backup is damaged/],
    [
      ['restore', join(folder, 'good'), '--database-url', `file:${file('junk', 'x'.repeat(9999))}`],
      /junk is damaged: move/,
    ],
    [['restore', newer], /9_next, which is newer than this program/],
  ];
  for (const [args, message] of cases) {
    const { code, stdout, stderr } = await berth(args, { env });
    t.deepEqual([code, stdout], [1, '']);
    t.regex(stderr, /^error: [^\n]+\n$/);
    t.regex(stderr, message);
  }
  t.deepEqual(tally(live), { epoch: 2000, runs: 2000 });
});

/** Writes the runs and attempts of Watchers, and loads them for a new leader. */
import { writeRows } from './bulk.ts';
import type { Client, Provider, Transaction } from './driver.ts';
import type { WatcherAttempt, WatcherRun } from './generated/sqlite/client.ts';
import { limitRuns } from './pruning.ts';
import { attemptOf, attemptRow, runOf, runRow, type Attempt, type Run } from './run-rows.ts';

export interface RunChanges {
  runs: Run[];
  attempts: Attempt[];
}

/** A run, and its newest attempt. */
export interface Progress {
  run: Run;
  last?: Attempt;
}

/** A Watcher's current run, and runs before it, oldest first. */
export interface RunHistory {
  earlier?: Run[];
  current: Progress;
}

export async function saveRuns(tx: Transaction, changes: RunChanges[], provider: Provider): Promise<void> {
  const attempts = changes.flatMap((change) => change.attempts);
  const runs = changes.flatMap((change) => change.runs);
  await writeRows(tx, provider, { name: 'watcher_run', key: ['uid', 'run'] }, runs.map(runRow));
  await writeRows(tx, provider, { name: 'watcher_attempt', key: ['uid', 'run', 'number'] }, attempts.map(attemptRow));
  await limitRuns(tx, runs, attempts);
}

/** The current run of every Watcher that was last known to exist. */
export async function loadCurrentRuns(client: Client): Promise<Progress[]> {
  const runs = await client.watcherRun.findMany({ where: { retiredAt: null }, orderBy: { id: 'asc' } });
  const newest = await client.$queryRaw<WatcherAttempt[]>`
    SELECT a.* FROM watcher_run r JOIN watcher_attempt a ON a.uid = r.uid AND a.run = r.run
      AND a.number = (SELECT MAX(number) FROM watcher_attempt WHERE uid = r.uid AND run = r.run)
    WHERE r."retiredAt" IS NULL`;
  const newestByRun = new Map(newest.map((row) => [keyOf(row), row]));
  const scheduled = await countScheduledAttempts(client);
  return runs.map((row) => progressOf(row, newestByRun.get(keyOf(row)), scheduled.get(keyOf(row))));
}

/** All runs of each Watcher, retired ones too. It only reads, but as a writer's operation its callers share queries. */
export async function findRuns(tx: Transaction, uids: string[]): Promise<(RunHistory | undefined)[]> {
  const rows = await tx.watcherRun.findMany({ where: { uid: { in: uids } }, orderBy: { run: 'asc' } });
  const scheduled = rows.length > 0 ? await countScheduledAttempts(tx) : undefined;
  const found = new Map<string, RunHistory>();
  for (const [uid, runs] of Map.groupBy(rows, (row) => row.uid)) {
    const row = runs.pop()!;
    const newest = await tx.watcherAttempt.findFirst({ where: { uid, run: row.run }, orderBy: { number: 'desc' } });
    const current = progressOf(row, newest ?? undefined, scheduled?.get(keyOf(row)));
    found.set(uid, { earlier: runs.map(runOf), current });
  }
  return uids.map((uid) => found.get(uid));
}

/**
 * By run, for the waiting runs that have extra attempts. Only `maxAttempts` and `maxInterval` depend on the count,
 * so other runs are left out: they can have thousands of attempts each.
 */
async function countScheduledAttempts(client: Pick<Client, '$queryRaw'>): Promise<Map<string, number>> {
  const rows = await client.$queryRaw<{ uid: string; run: number; scheduled: number | bigint }[]>`
    SELECT a.uid, a.run, COUNT(CASE WHEN a."startedAt" >= a."dueAt" THEN 1 END) AS scheduled
    FROM watcher_run r JOIN watcher_attempt a ON a.uid = r.uid AND a.run = r.run
    WHERE r."retiredAt" IS NULL AND r."finishedAt" IS NULL AND r.policy LIKE '%"max%'
    GROUP BY a.uid, a.run HAVING COUNT(CASE WHEN a."startedAt" < a."dueAt" THEN 1 END) > 0`;
  return new Map(rows.map((row) => [keyOf(row), Number(row.scheduled)]));
}

function progressOf(row: WatcherRun, newest: WatcherAttempt | undefined, scheduled: number | undefined): Progress {
  const last = newest && attemptOf(newest);
  const attempts = Math.max(row.attempts, last?.number ?? 0);
  return {
    run: { ...runOf(row), attempts, ...(scheduled !== undefined && { extraAttempts: attempts - scheduled }) },
    last,
  };
}

function keyOf({ uid, run }: { uid: string; run: number }): string {
  return `${uid}/${run}`;
}

/** Writes the runs and attempts of Watchers, and loads where the current runs stand. */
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
  const byRun = new Map(newest.map((row) => [`${row.uid}/${row.run}`, row]));
  return runs.map((row) => progressOf(row, byRun.get(`${row.uid}/${row.run}`)));
}

/** The last run of each Watcher, even a retired one. It only reads, but as an operation many askers share one query. */
export async function findLastRuns(tx: Transaction, uids: string[]): Promise<(Progress | undefined)[]> {
  const rows = await tx.watcherRun.findMany({ where: { uid: { in: uids } }, orderBy: { run: 'asc' } });
  const found = new Map<string, Progress>();
  for (const [uid, row] of new Map(rows.map((it) => [it.uid, it]))) {
    const newest = await tx.watcherAttempt.findFirst({ where: { uid, run: row.run }, orderBy: { number: 'desc' } });
    found.set(uid, progressOf(row, newest ?? undefined));
  }
  return uids.map((uid) => found.get(uid));
}

function progressOf(row: WatcherRun, newest: WatcherAttempt | undefined): Progress {
  const last = newest && attemptOf(newest);
  return { run: { ...runOf(row), attempts: Math.max(row.attempts, last?.number ?? 0) }, last };
}

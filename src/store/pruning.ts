/**
 * Bounds the history of each object. Only the oldest rows are deleted and nothing is renumbered, so what remains has no
 * gaps. Every function deletes a bounded number of rows, so that a history from before these limits cannot time out a
 * commit: it shrinks over several commits instead.
 */
import type { Transaction } from './driver.ts';
import type { Attempt, Run } from './run-rows.ts';

export const limits = {
  transitionsPerDevContainer: 10_000,
  /** The deciding attempt is a run's newest, so it is always kept. */
  attemptsPerRun: 10_000,
  /** The next two are for each Watcher, and do not count its current run. */
  earlierRuns: 1000,
  earlierAttempts: 100_000,
};

const maxRowsPerCall = 1000;
/** A run's attempts are pruned in batches of this size, so that most commits need no extra statement. */
const attemptsPerStep = 100;

/** `seq` is that of the DevContainer's newest transition. */
export async function limitTransitions(tx: Transaction, { uid, seq }: { uid: string; seq: number }): Promise<void> {
  const lastExcess = seq - limits.transitionsPerDevContainer;
  if (lastExcess > 0) await deleteTransitions(tx, uid, lastExcess, maxRowsPerCall);
}

/** Call this with the runs and attempts that have just been written. */
export async function limitRuns(tx: Transaction, runs: Run[], attempts: Attempt[]): Promise<void> {
  for (const { uid, run, number } of attempts) {
    if (number <= limits.attemptsPerRun || number % attemptsPerStep !== 0) continue;
    await tx.watcherAttempt.deleteMany({ where: { uid, run, number: { lte: number - limits.attemptsPerRun } } });
  }
  const mayExceed = runs.filter(
    ({ retiredAt, run }) => retiredAt && run * limits.attemptsPerRun > limits.earlierAttempts,
  );
  for (const [uid, run] of newestRunByUid(mayExceed)) {
    const earlier = await tx.watcherRun.findMany({
      where: { uid, run: { lte: run } },
      select: { run: true, attempts: true },
      orderBy: { run: 'desc' },
      take: limits.earlierRuns + 1,
    });
    const lastExcess = lastExcessRun(earlier);
    // Twice what one run can add, so that pruning always catches up.
    if (lastExcess) await deleteRuns(tx, uid, lastExcess, 2 * limits.attemptsPerRun);
  }
}

/** The newest of a Watcher's earlier runs, given newest first, that is beyond a limit. */
function lastExcessRun(earlier: Pick<Run, 'run' | 'attempts'>[]): number | undefined {
  let total = 0;
  return earlier.find(({ attempts }, index) => {
    total += Math.min(attempts, limits.attemptsPerRun);
    return index >= limits.earlierRuns || total > limits.earlierAttempts;
  })?.run;
}

export function newestRunByUid(runs: Pick<Run, 'uid' | 'run'>[]): Map<string, number> {
  return new Map(runs.toSorted((a, b) => a.run - b.run).map(({ uid, run }) => [uid, run]));
}

/** Deletes up to `maxRows` of the oldest transitions, none after `lastSeq`. Resolves with how many it deleted. */
export function deleteTransitions(tx: Transaction, uid: string, lastSeq: number, maxRows: number): Promise<number> {
  return tx.$executeRaw`
    DELETE FROM devcontainer_transition WHERE uid = ${uid} AND seq IN (
      SELECT seq FROM devcontainer_transition WHERE uid = ${uid} AND seq <= ${lastSeq} ORDER BY seq LIMIT ${maxRows})`;
}

/**
 * Deletes up to `maxRows` of the oldest attempts, none after the run `lastRun`, and then the runs that this has
 * emptied. A run outlasts its attempts, so the next call finds what is left. Resolves with how many rows it deleted.
 */
export async function deleteRuns(tx: Transaction, uid: string, lastRun: number, maxRows: number): Promise<number> {
  const attempts = await tx.$executeRaw`
    DELETE FROM watcher_attempt WHERE (uid, run, number) IN (
      SELECT uid, run, number FROM watcher_attempt WHERE uid = ${uid} AND run <= ${lastRun}
      ORDER BY run, number LIMIT ${maxRows})`;
  const runs = await tx.$executeRaw`
    DELETE FROM watcher_run WHERE id IN (
      SELECT id FROM watcher_run WHERE uid = ${uid} AND run <= ${lastRun}
        AND run < COALESCE((SELECT MIN(run) FROM watcher_attempt WHERE uid = ${uid}), ${lastRun + 1})
      ORDER BY run LIMIT ${maxRowsPerCall})`;
  return attempts + runs;
}

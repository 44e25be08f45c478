/** Prunes the history of what ended before the retention period, in small commits that do not delay other writes. */
import { sleepUnlessAborted } from '../timers.ts';
import type { Transaction } from './driver.ts';
import { deleteRuns, deleteTransitions, newestRunByUid } from './pruning.ts';
import type { Writer } from './writer.ts';

const objectsPerCommit = 50;
const rowsPerCommit = 1000;

/** Prunes one batch, and resolves with whether there may be more. An object that still exists is never selected. */
export async function prune(tx: Transaction, [cutoff]: Date[]): Promise<boolean[]> {
  const found = (await pruneDevContainers(tx, cutoff!)) + (await pruneRuns(tx, cutoff!));
  // A leadership has ended once the next has begun.
  const next = await tx.operatorRun.findFirst({ where: { startedAt: { lt: cutoff } }, orderBy: { epoch: 'desc' } });
  if (next) await tx.operatorRun.deleteMany({ where: { epoch: { lt: next.epoch } } });
  return [found > 0];
}

export async function keepPruning(writer: Writer, retentionMs: number, signal: AbortSignal): Promise<void> {
  const idleMs = Math.min(Math.max(retentionMs / 10, 200), 60_000);
  for (let more = false; !signal.aborted;) {
    await sleepUnlessAborted(more ? 100 : idleMs, signal);
    more = await writer.commit(prune, new Date(Math.max(Date.now() - retentionMs, 0))).catch(() => false);
  }
}

/** A DevContainer's own row is deleted last, so that a history that takes several commits is found again. */
async function pruneDevContainers(tx: Transaction, cutoff: Date): Promise<number> {
  const deleted = await tx.devContainerState.findMany({
    where: { deletedAt: { lt: cutoff } },
    select: { uid: true, seq: true },
    orderBy: { deletedAt: 'asc' },
    take: objectsPerCommit,
  });
  let rowsLeft = rowsPerCommit;
  for (const { uid, seq } of deleted) {
    rowsLeft -= await deleteTransitions(tx, uid, seq, rowsLeft);
    if (rowsLeft <= 0) break;
    await tx.devContainerState.deleteMany({ where: { uid } });
  }
  return deleted.length;
}

async function pruneRuns(tx: Transaction, cutoff: Date): Promise<number> {
  const retired = await tx.watcherRun.findMany({
    where: { retiredAt: { lt: cutoff } },
    select: { uid: true, run: true },
    orderBy: { retiredAt: 'asc' },
    take: objectsPerCommit,
  });
  let rowsLeft = rowsPerCommit;
  for (const [uid, run] of newestRunByUid(retired)) {
    rowsLeft -= await deleteRuns(tx, uid, run, rowsLeft);
    if (rowsLeft <= 0) break;
  }
  return retired.length;
}

/** Removes the history of what ended long ago, a little at a time, so that live work never waits for it. */
import { sleepUnlessAborted } from '../timers.ts';
import type { Transaction } from './driver.ts';
import type { Writer } from './writer.ts';

const objectsAtOnce = 50;
const rowsAtOnce = 1000;

/**
 * Prunes one small batch, and answers whether there may be more. What is alive has no end, so it is never picked.
 * An object's own row goes last, so a long history that takes several batches is found again.
 */
export async function prune(tx: Transaction, [cutoff]: Date[]): Promise<boolean[]> {
  const before = { lt: cutoff };
  const deleted = await tx.devContainerState.findMany({
    where: { deletedAt: before },
    select: { uid: true },
    orderBy: { deletedAt: 'asc' },
    take: objectsAtOnce,
  });
  if (deleted.length > 0) {
    const where = { uid: { in: deleted.map(({ uid }) => uid) } };
    const { count } = await tx.devContainerTransition.deleteMany({ where, limit: rowsAtOnce });
    if (count < rowsAtOnce) await tx.devContainerState.deleteMany({ where });
  }

  const retired = await tx.watcherRun.findMany({
    where: { retiredAt: before },
    select: { id: true },
    orderBy: [{ retiredAt: 'asc' }, { id: 'asc' }],
    take: objectsAtOnce,
  });
  if (retired.length > 0) {
    // A list of pairs would have Prisma keep a plan in memory for each length.
    const count = await tx.$executeRaw`
      DELETE FROM watcher_attempt WHERE (uid, run, number) IN (
        SELECT a.uid, a.run, a.number
        FROM (SELECT uid, run FROM watcher_run WHERE "retiredAt" < ${cutoff} ORDER BY "retiredAt", id LIMIT ${objectsAtOnce}) r
        CROSS JOIN watcher_attempt a WHERE a.uid = r.uid AND a.run = r.run LIMIT ${rowsAtOnce})`;
    if (count < rowsAtOnce) await tx.watcherRun.deleteMany({ where: { id: { in: retired.map(({ id }) => id) } } });
  }

  // A leader's run has ended once the next has begun.
  const next = await tx.operatorRun.findFirst({ where: { startedAt: before }, orderBy: { epoch: 'desc' } });
  if (next) await tx.operatorRun.deleteMany({ where: { epoch: { lt: next.epoch } } });
  return [deleted.length + retired.length > 0];
}

export async function keepPruning(writer: Writer, retentionMs: number, signal: AbortSignal): Promise<void> {
  const restMs = Math.min(Math.max(retentionMs / 10, 200), 60_000);
  for (let more = false; !signal.aborted;) {
    await sleepUnlessAborted(more ? 100 : restMs, signal);
    more = await writer.commit(prune, new Date(Math.max(Date.now() - retentionMs, 0))).catch(() => false);
  }
}

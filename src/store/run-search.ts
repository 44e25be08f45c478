/**
 * Finds one page of runs in bounded time, however long the history and whatever the filter.
 * The most selective filter chooses the index. The others are checked row by row, on at most `maxExamined` rows, so
 * such a page may be short and still have a `next`.
 */
import type { Client } from './driver.ts';
import type { Prisma, WatcherRun } from './generated/sqlite/client.ts';
import { afterTime, integersOf, page, type Page, type Paging, type Position } from './paging.ts';
import { runOf, type Run } from './run-rows.ts';

const maxExamined = 10_000;

export interface RunFilter {
  namespace: string;
  uid?: string;
  runId?: string;
  reason?: string;
  phase?: string;
  since?: Date;
  until?: Date;
}

type Where = Prisma.WatcherRunWhereInput;
type Key = Pick<WatcherRun, 'id' | 'run' | 'startedAt'>;

/** A range of one index. */
interface Scan {
  /** The range ends at `last`, if that is given. */
  where(last: Key | null): Where;
  orderBy: Prisma.WatcherRunOrderByWithRelationInput[];
  /** The rows to exclude. They are written as negations, for which SQLite does not choose another index. */
  excluded: Where[];
  positionOf(row: Key): Position;
}

export async function searchRuns(
  db: Client,
  filter: RunFilter,
  paging: Paging,
  examine = maxExamined,
): Promise<Page<Run>> {
  if (filter.uid && (await firstRun(db, filter.uid))?.namespace !== filter.namespace) return { items: [] };
  const scan = filter.uid ? scanOfWatcher(filter, paging) : scanOfNamespace(filter, paging);
  const { orderBy, excluded } = scan;
  const select = { id: true, run: true, startedAt: true };
  const lookAhead = { where: scan.where(null), orderBy, select, skip: examine - 1 };
  const edge = excluded.length > 0 ? await db.watcherRun.findFirst(lookAhead) : null;
  const rows = await db.watcherRun.findMany({
    where: { AND: scan.where(edge), NOT: excluded },
    orderBy,
    take: paging.limit + 1,
  });
  await countAttempts(db, rows);
  const { items, next } = page(rows, paging, (row) => scan.positionOf(row), runOf);
  return { items, next: next ?? (edge ? scan.positionOf(edge) : undefined) };
}

/** A Watcher's oldest stored run, which gives the namespace and name that belong to a UID. */
export function firstRun(db: Client, uid: string): Promise<WatcherRun | null> {
  return db.watcherRun.findFirst({ where: { uid }, orderBy: { run: 'asc' } });
}

/** Ordered by run number, which a change of the clock cannot disturb. */
function scanOfWatcher({ uid, runId, reason, phase, since, until }: RunFilter, { after }: Paging): Scan {
  return {
    where: (last) => ({ uid, run: { gt: integersOf(after)[0], lte: last?.run } }),
    orderBy: [{ run: 'asc' }],
    excluded: [
      ...othersThan({ runId, reason, phase }),
      ...(since ? [{ startedAt: { lt: since } }] : []),
      ...(until ? [{ startedAt: { gte: until } }] : []),
    ],
    positionOf: ({ run }) => [run],
  };
}

function scanOfNamespace({ namespace, runId, reason, phase, since, until }: RunFilter, { after = [0] }: Paging): Scan {
  const [indexed, rest] = runId ? [{ runId }, { reason, phase }] : reason ? [{ reason }, { phase }] : [{ phase }, {}];
  // SQLite seeks to only one bound on each side, so it is given the tighter one.
  const from = since && since.getTime() > after[0]! ? [since.getTime()] : after;
  const upTo = (last: Key | null): Where =>
    last
      ? { startedAt: { lte: last.startedAt }, NOT: { startedAt: last.startedAt, id: { gt: last.id } } }
      : { startedAt: { lt: until } };
  return {
    where: (last) => ({ namespace, ...indexed, AND: [afterTime('startedAt', from), upTo(last)] }),
    orderBy: [{ startedAt: 'asc' }, { id: 'asc' }],
    excluded: othersThan(rest),
    positionOf: ({ startedAt, id }) => [startedAt.getTime(), id],
  };
}

function othersThan(values: Record<string, string | undefined>): Where[] {
  return Object.entries(values).flatMap(([column, value]) => (value ? [{ [column]: { not: value } }] : []));
}

/** A waiting run's row is not rewritten for each attempt, so its count comes from the attempts. */
async function countAttempts(db: Client, rows: WatcherRun[]): Promise<void> {
  const live = rows.filter((row) => row.finishedAt === null);
  if (live.length === 0) return;
  const counts = await db.$queryRawUnsafe<{ id: number; attempts: number | bigint | null }[]>(
    `SELECT id, (SELECT MAX(number) FROM watcher_attempt WHERE uid = r.uid AND run = r.run) AS attempts
     FROM watcher_run r WHERE id IN (${live.map(({ id }) => id).join()})`,
  );
  const byRun = new Map(counts.map(({ id, attempts }) => [Number(id), Number(attempts)]));
  for (const row of live) row.attempts = Math.max(row.attempts, byRun.get(row.id) ?? 0);
}

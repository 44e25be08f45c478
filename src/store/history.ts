/** The read queries of the history. Every list is oldest first, and every query scans one range of an index. */
import type { Transition } from '../api/lifecycle.ts';
import type { Ref } from '../kube/objects.ts';
import type { Database } from './database.ts';
import { transitionOf } from './devcontainers.ts';
import { readEpoch } from './epoch.ts';
import type { DevContainerState, Prisma, WatcherAttempt } from './generated/sqlite/client.ts';
import { afterTime, integersOf, page, type Page, type Paging } from './paging.ts';
import { attemptOf, type Attempt, type Run } from './run-rows.ts';
import { firstRun, searchRuns, type RunFilter } from './run-search.ts';

export type DevContainerRecord = Omit<DevContainerState, 'id' | 'memory' | 'transitionId'>;

/** The newest object of that name, or the one with that UID if it had that name. */
export type ObjectRef = Ref & { uid?: string };

/** A page, or the newest `tail` items, which are still oldest first. */
export type Slice = Paging & { tail?: number };

type Lookup = { where: object; orderBy?: object[] };

export class History {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async ping(): Promise<void> {
    await this.#database.use(readEpoch);
  }

  async devContainers(namespace: string, paging: Paging): Promise<Page<DevContainerRecord>> {
    const rows = await this.#database.use((db) =>
      db.devContainerState.findMany({
        where: { namespace, ...afterTime('createdAt', paging.after) },
        orderBy: [{ createdAt: 'asc' }, { id: 'asc' }],
        take: paging.limit + 1,
      }),
    );
    return page(rows, paging, ({ createdAt, id }) => [createdAt.getTime(), id], recordOf);
  }

  async devContainer({ uid, ...ref }: ObjectRef): Promise<DevContainerRecord | undefined> {
    const query: Lookup = uid ? { where: { uid } } : newest(ref);
    const row = await this.#database.use((db) => db.devContainerState.findFirst(query));
    return isOf(row, ref) ? recordOf(row) : undefined;
  }

  async transitions(uid: string, slice: Slice): Promise<Page<Transition>> {
    const where = { uid, seq: { gt: integersOf(slice.after)[0] } };
    const rows = await this.#database.use((db) =>
      db.devContainerTransition.findMany({ where, orderBy: { seq: 'asc' }, take: takeOf(slice) }),
    );
    return page(rows, slice, ({ seq }) => [seq], transitionOf);
  }

  async watcherUid({ uid, ...ref }: ObjectRef): Promise<string | undefined> {
    const row = await this.#database.use((db) => (uid ? firstRun(db, uid) : db.watcherRun.findFirst(newest(ref))));
    return isOf(row, ref) ? row.uid : undefined;
  }

  runs(filter: RunFilter, paging: Paging): Promise<Page<Run>> {
    return this.#database.use((db) => searchRuns(db, filter, paging));
  }

  attempts(uid: string, onlyRun: number | undefined, slice: Slice): Promise<Page<Attempt>> {
    return this.#database.use(async (db) => {
      const find = (where: Prisma.WatcherAttemptWhereInput, take: number): Promise<WatcherAttempt[]> =>
        db.watcherAttempt.findMany({ where: { uid, ...where }, orderBy: [{ run: 'asc' }, { number: 'asc' }], take });
      const take = takeOf(slice);
      const [run, number] = integersOf(slice.after);
      const rows = await find({ run: onlyRun ?? run, number: { gt: number } }, take);
      // A second range, because one query with OR would read the run from its start.
      if (run !== undefined && onlyRun === undefined && rows.length < take)
        rows.push(...(await find({ run: { gt: run } }, take - rows.length)));
      return page(rows, slice, (row) => [row.run, row.number], attemptOf);
    });
  }
}

/** Prisma takes a negative number of rows from the end. */
function takeOf({ limit, tail }: Slice): number {
  return tail ? -tail : limit + 1;
}

/** The name is a range and part of the order. Given an equality, PostgreSQL may walk the whole table back by `id`. */
function newest({ namespace, name }: Ref): Lookup {
  return { where: { namespace, name: { gte: name, lte: name } }, orderBy: [{ name: 'desc' }, { id: 'desc' }] };
}

function isOf<Row extends Ref>(row: Row | null, { namespace, name }: Ref): row is Row {
  return row?.namespace === namespace && row.name === name;
}

function recordOf({
  id: _id,
  memory: _memory,
  transitionId: _transitionId,
  ...record
}: DevContainerState): DevContainerRecord {
  return record;
}

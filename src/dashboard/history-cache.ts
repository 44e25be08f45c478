/**
 * Caches what only the operator knows: its health, and more history than a status shows. A reader never waits: it gets
 * what is cached, and may cause a request. Each request costs the cluster three writes, so a history is extended from
 * the statuses as they go by, and requested only when it has a hole.
 */
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { messageOf } from '../errors.ts';
import type { HealthReport } from '../server/health.ts';
import type { List } from '../server/responses.ts';
import { mergeHistory } from '../store/merge-history.ts';

export interface HistorySource {
  get<T>(namespace: string, path: string, query?: Record<string, string | number | undefined>): Promise<T>;
}

export interface Cached<T> {
  value: T;
  /** Why the last request failed. */
  error?: string;
}

export interface TailQuery {
  namespace: string;
  path: string;
  uid: string;
  run?: number;
  /** How many of the newest items are wanted. */
  tail: number;
}

interface Entry<T> extends Cached<T> {
  /** No request is sent before this time, which is Infinity while one is in flight. */
  nextRequestAt: number;
  /** The number of the newest item when the history was last read. Items missing below it are not requested again. */
  readAt?: number;
}

const healthIntervalMs = 5000;
const historyIntervalMs = 2000;

export class HistoryCache {
  readonly #source: HistorySource;
  readonly #health: Entry<HealthReport | undefined> = { value: undefined, nextRequestAt: 0 };
  readonly #tails = new LRUCache<string, Entry<unknown[]>>({ max: 1000 });
  readonly #limit = pLimit(3);

  constructor(source: HistorySource) {
    this.#source = source;
  }

  /** The health of the operator that serves this namespace. It has no value until a request has succeeded. */
  health(namespace: string): Cached<HealthReport | undefined> {
    const entry = this.#health;
    void refresh(entry, healthIntervalMs, async () => {
      entry.value = await this.#source.get<HealthReport>(namespace, 'health');
    });
    return { value: entry.error ? undefined : entry.value, error: entry.error };
  }

  /** The end of one object's history, up to the newest of the items that its status shows. */
  tail<T>({ namespace, path, ...query }: TailQuery, shown: T[], numberOf: (item: T) => number): Cached<T[]> {
    const key = `${query.uid}/${query.run}`;
    const entry = (this.#tails.get(key) ?? { value: [], nextRequestAt: 0 }) as Entry<T[]>;
    this.#tails.set(key, entry);
    const newest = Math.max(0, ...shown.map(numberOf));
    entry.value = mergeHistory(entry.value, shown, numberOf).filter((item) => numberOf(item) > newest - query.tail);
    if (entry.value.length === Math.min(newest, query.tail)) return { value: entry.value };
    if (entry.readAt !== newest) {
      void refresh(entry, historyIntervalMs, async () => {
        const { items } = await this.#limit(() => this.#source.get<List<T>>(namespace, path, query));
        entry.value = mergeHistory(items, entry.value, numberOf);
        entry.readAt = newest;
      });
    }
    return { value: entry.value, error: entry.error };
  }
}

async function refresh(entry: Entry<unknown>, intervalMs: number, request: () => Promise<void>): Promise<void> {
  if (performance.now() < entry.nextRequestAt) return;
  entry.nextRequestAt = Number.POSITIVE_INFINITY;
  entry.error = await request().then(() => undefined, messageOf);
  entry.nextRequestAt = performance.now() + intervalMs;
}

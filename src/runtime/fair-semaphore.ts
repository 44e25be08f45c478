import { ConcurrencyQuota } from './concurrency-quota.ts';
import { FairQueue } from './fair-queue.ts';

/** Limits how much runs at once, in all and for each group. Groups that wait are served round-robin. */
export class FairSemaphore {
  readonly #quota: ConcurrencyQuota;
  readonly #waiting = new FairQueue<() => void>();

  constructor(limits: { total: number; perGroup: number }) {
    this.#quota = new ConcurrencyQuota(limits);
  }

  /** Runs the work once the limits allow it. Rejects without running it if the signal is aborted first. */
  async run<T>(group: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const release = await this.#acquire(group, signal);
    try {
      return await work();
    } finally {
      release();
      this.#admitNext();
    }
  }

  #acquire(group: string, signal?: AbortSignal): Promise<() => void> {
    signal?.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers<() => void>();
    const giveUp = (): void => {
      this.#waiting.delete(group, admit);
      reject(signal!.reason);
    };
    const admit = (): void => {
      signal?.removeEventListener('abort', giveUp);
      resolve(this.#quota.acquire(group));
    };
    signal?.addEventListener('abort', giveUp, { once: true });
    this.#waiting.add(group, admit);
    this.#admitNext();
    return promise;
  }

  #admitNext(): void {
    if (!this.#quota.isFull) this.#waiting.take((group) => this.#quota.hasRoomIn(group))?.();
  }
}

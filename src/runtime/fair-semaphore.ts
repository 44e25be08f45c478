import { FairQueue } from './fair-queue.ts';

/** Limits how much runs at once, in all and for each group. Groups that wait are served in turn. */
export class FairSemaphore {
  readonly #limits: { total: number; perGroup: number };
  readonly #waiting = new FairQueue<() => void>();
  readonly #used = new Map<string, number>();
  #total = 0;

  constructor(limits: { total: number; perGroup: number }) {
    this.#limits = limits;
  }

  /** Runs the work once a slot is free. Rejects without running it if the signal is aborted first. */
  async run<T>(group: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    await this.#acquire(group, signal);
    try {
      return await work();
    } finally {
      this.#count(group, -1);
      this.#grant();
    }
  }

  #acquire(group: string, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const leave = (): void => {
      this.#waiting.delete(group, enter);
      reject(signal!.reason);
    };
    const enter = (): void => {
      signal?.removeEventListener('abort', leave);
      this.#count(group, 1);
      resolve();
    };
    signal?.addEventListener('abort', leave, { once: true });
    this.#waiting.add(group, enter);
    this.#grant();
    return promise;
  }

  #grant(): void {
    const { total, perGroup } = this.#limits;
    if (this.#total < total) this.#waiting.take((group) => (this.#used.get(group) ?? 0) < perGroup)?.();
  }

  #count(group: string, change: number): void {
    const used = (this.#used.get(group) ?? 0) + change;
    this.#total += change;
    if (used === 0) this.#used.delete(group);
    else this.#used.set(group, used);
  }
}

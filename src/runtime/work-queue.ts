/**
 * Hands `namespace/name` keys to a reconcile function.
 * - A key is queued once however often it is added, and never runs twice at the same time.
 * - A key that is added while it runs is run again afterwards.
 * - A failure is retried with backoff. Namespaces take turns, and urgent keys go first.
 */
import { setImmediate } from 'node:timers/promises';
import { backoff, withJitter } from '../backoff.ts';
import { refOf } from '../kube/objects.ts';
import { FairQueue } from './fair-queue.ts';

export interface WorkQueueOptions {
  concurrency: number;
  /** So that one namespace's slow work leaves room for the others. Urgent keys may go beyond it. */
  perNamespace?: number;
  /** Resolves with the time at which the key should run again, if nothing adds it before. */
  reconcile: (key: string) => Promise<Date | undefined>;
  onError: (key: string, error: unknown) => void;
}

type Priority = 'urgent' | 'normal';

/** Timers overflow beyond 24 days, and waking early is harmless. */
const longestTimerMs = 3_600_000;
const sliceMs = 10;

export class WorkQueue {
  readonly #options: WorkQueueOptions;
  readonly #ready = { urgent: new FairQueue<string>(), normal: new FairQueue<string>() };
  readonly #running = new Map<string, { done: Promise<void>; isUrgent: boolean }>();
  readonly #busy = new Map<string, number>();
  readonly #again = new Map<string, Priority>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #failures = new Map<string, number>();
  #sliceEnds?: number;
  #state: 'new' | 'started' | 'stopped' = 'new';

  constructor(options: WorkQueueOptions) {
    this.#options = options;
  }

  /** How many keys are ready and have not begun. */
  get depth(): number {
    return this.#ready.urgent.size + this.#ready.normal.size;
  }

  /** Whether the key runs, and was urgent when it began. */
  isUrgent(key: string): boolean {
    return this.#running.get(key)?.isUrgent ?? false;
  }

  start(): void {
    if (this.#state === 'new') this.#state = 'started';
    this.#fill();
  }

  add(key: string, priority: Priority = 'normal'): void {
    const { namespace } = refOf(key);
    if (this.#running.has(key)) {
      if (this.#again.get(key) !== 'urgent') this.#again.set(key, priority);
    } else if (!this.#ready.urgent.has(namespace, key)) {
      if (priority === 'urgent') this.#ready.normal.delete(namespace, key);
      this.#ready[priority].add(namespace, key);
      // Not at once: whoever adds a key may be in the middle of changing what its reconcile reads.
      queueMicrotask(() => this.#fill());
    }
  }

  /** Resolves when nothing is running or ready to. */
  async idle(): Promise<void> {
    do await Promise.all([this.#ended(), setImmediate()]);
    while (this.#running.size > 0 || (this.#state === 'started' && this.depth > 0));
  }

  /** Starts nothing more, and resolves when what is running has ended. */
  async stop(): Promise<void> {
    this.#state = 'stopped';
    for (const timer of this.#timers.values()) clearTimeout(timer);
    await this.#ended();
  }

  #ended(): Promise<unknown> {
    return Promise.all(this.#running.values().map(({ done }) => done));
  }

  #fill(): void {
    const hasRoom = (namespace: string): boolean =>
      (this.#busy.get(namespace) ?? 0) < (this.#options.perNamespace ?? this.#options.concurrency);
    if (this.#isSliceOver()) return;
    while (this.#state === 'started' && this.#running.size < this.#options.concurrency) {
      const urgent = this.#ready.urgent.take();
      const key = urgent ?? this.#ready.normal.take(hasRoom);
      if (key === undefined) return;
      clearTimeout(this.#timers.get(key));
      this.#timers.delete(key);
      const run = Promise.resolve(key).then(this.#options.reconcile);
      this.#count(key, 1);
      this.#running.set(key, { done: this.#settle(key, run), isUrgent: key === urgent });
    }
  }

  /** Reconciles that need no request follow each other without a break, so many would shut out answers and timers. */
  #isSliceOver(): boolean {
    if (this.#sliceEnds === undefined) {
      this.#sliceEnds = performance.now() + sliceMs;
      void setImmediate().then(() => {
        const ranOut = this.#isSliceOver();
        this.#sliceEnds = undefined;
        if (ranOut) this.#fill();
      });
    }
    return performance.now() > this.#sliceEnds;
  }

  async #settle(key: string, run: Promise<Date | undefined>): Promise<void> {
    try {
      const wakeAt = await run;
      this.#failures.delete(key);
      if (wakeAt) this.#addAfter(key, wakeAt.getTime() - Date.now());
    } catch (error) {
      const failures = (this.#failures.get(key) ?? 0) + 1;
      this.#failures.set(key, failures);
      this.#addAfter(key, withJitter(backoff(failures, 50, 10_000)));
      this.#options.onError(key, error);
    }
    const priority = this.#again.get(key);
    this.#again.delete(key);
    this.#running.delete(key);
    this.#count(key, -1);
    if (priority) this.add(key, priority);
    else this.#fill();
  }

  #count(key: string, change: number): void {
    const { namespace } = refOf(key);
    const busy = (this.#busy.get(namespace) ?? 0) + change;
    if (busy === 0) this.#busy.delete(namespace);
    else this.#busy.set(namespace, busy);
  }

  #addAfter(key: string, delayMs: number): void {
    if (this.#state === 'stopped') return;
    const timer = setTimeout(() => this.add(key), Math.min(Math.max(delayMs, 1), longestTimerMs));
    this.#timers.set(key, timer);
  }
}

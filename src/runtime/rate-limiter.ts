import { refOf } from '../kube/objects.ts';
import { FairQueue } from './fair-queue.ts';

/** Hands out turns at a fixed rate, to `namespace/name` keys in fair order, however many are asking. */
export class RateLimiter {
  readonly #gapMs: number;
  readonly #onTurn: (key: string) => void;
  readonly #waiting = new FairQueue<string>();
  readonly #granted = new Set<string>();
  #timer?: NodeJS.Timeout;

  constructor(perSecond: number, onTurn: (key: string) => void) {
    this.#gapMs = 1000 / perSecond;
    this.#onTurn = onTurn;
  }

  /** Uses the key's turn if it has one. Otherwise the key joins the queue, and `onTurn` tells it when to ask again. */
  take(key: string): boolean {
    if (this.#granted.delete(key)) return true;
    if (this.#timer) {
      this.#waiting.add(refOf(key).namespace, key);
      return false;
    }
    this.#startGap();
    return true;
  }

  /** Gives up the key's turn, or its place in the queue. */
  leave(key: string): void {
    this.#granted.delete(key);
    this.#waiting.delete(refOf(key).namespace, key);
  }

  #startGap(): void {
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      const key = this.#waiting.take();
      if (key === undefined) return;
      this.#granted.add(key);
      this.#startGap();
      this.#onTurn(key);
    }, this.#gapMs).unref();
  }
}

/** How long to wait before a retry. */

/** The delay after this many failures in a row: `firstMs` after the first, doubling up to `maxMs`. */
export function backoff(failures: number, firstMs: number, maxMs: number): number {
  return Math.min(firstMs * 2 ** (failures - 1), maxMs);
}

/** Takes up to a quarter off a delay at random, so that retries do not come in waves. */
export function withJitter(delayMs: number): number {
  return delayMs * (1 - Math.random() / 4);
}

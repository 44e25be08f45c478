/** Exponential backoff. */

/** The delay after this many failures in a row: `firstMs` after the first, doubling up to `maxMs`. */
export function backoff(failures: number, firstMs: number, maxMs: number): number {
  return Math.min(firstMs * 2 ** (failures - 1), maxMs);
}

/** Shortens a delay by up to 25% at random, so that many clients do not retry at the same moment. */
export function withJitter(delayMs: number): number {
  return delayMs * (1 - Math.random() / 4);
}

import { setTimeout } from 'node:timers/promises';

/** About 24 days. Node fires a timer with a longer delay at once. */
export const longestTimerMs = 2 ** 31 - 1;

/** A delay that a timer can take: not negative, and not so long that it overflows. */
export function timerDelay(ms: number): number {
  return Math.min(Math.max(ms, 0), longestTimerMs);
}

/** Resolves after the delay, or as soon as the signal is aborted. It never rejects. */
export async function sleepUnlessAborted(ms: number, signal: AbortSignal): Promise<void> {
  await setTimeout(timerDelay(ms), undefined, { signal }).catch(() => {});
}

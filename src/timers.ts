import { setTimeout } from 'node:timers/promises';

/** The longest delay that `setTimeout` supports, about 24 days. Node fires a longer one immediately. */
export const longestTimerMs = 2 ** 31 - 1;

/** Clamps a delay to the range that `setTimeout` supports. */
export function timerDelay(ms: number): number {
  return Math.min(Math.max(ms, 0), longestTimerMs);
}

/** Resolves after the delay, or as soon as the signal is aborted. It never rejects. */
export async function sleepUnlessAborted(ms: number, signal: AbortSignal): Promise<void> {
  await setTimeout(timerDelay(ms), undefined, { signal }).catch(() => {});
}

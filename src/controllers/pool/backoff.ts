/** How a pool slows down while its members fail. The state is kept in its status. Pure. */
import type { Pool, PoolStatus } from '../../api/pool.ts';
import { backoff as delayAfter } from '../../backoff.ts';
import type { Cause } from '../../runtime/conditions.ts';

/** How many members have failed in a row, why the last one did, and when the next is tried. */
export interface Backoff extends Cause {
  failures: number;
  retryAt: Date;
}

const firstRetryMs = 2000;
const longestRetryMs = 10 * 60_000;

/** The backoff in the status, unless the template has been edited or has worked since. */
export function backoffOf(
  { spec, status }: Pool,
  templateHash: string,
  members: { isAvailable: boolean; createdAt: Date }[],
): Backoff | undefined {
  const { failures, reason = '', message = '' } = status;
  const isStalled = status.conditions?.some((it) => it.type === 'Stalled' && it.status === 'True');
  if (!failures || !isStalled || status.templateHash !== templateHash) return undefined;
  const retryAt = new Date(status.retryAt!);
  const available = members.filter(({ isAvailable }) => isAvailable);
  // Creation times are cut to the second.
  const hasRecovered = available.some(({ createdAt }) => createdAt.getTime() + 1000 > retryAt.getTime());
  return hasRecovered || available.length >= spec.size ? undefined : { failures, retryAt, reason, message };
}

/**
 * The backoff after one more failure. Members that were created together and fail together count once. A member that
 * was ready for a moment does not reset the count.
 */
export function afterFailure(
  before: PoolStatus,
  templateHash: string,
  current: Backoff | undefined,
  cause: Cause,
  now: Date,
): Backoff {
  if (current && now < current.retryAt) return current;
  const isRecent =
    before.templateHash === templateHash && now.getTime() - Date.parse(before.retryAt ?? '') < longestRetryMs;
  const failures = (current?.failures ?? (isRecent ? before.failures! : 0)) + 1;
  return { ...cause, failures, retryAt: new Date(now.getTime() + delayAfter(failures, firstRetryMs, longestRetryMs)) };
}

/** How many members a pool makes, which it gives up, and what it says of itself. Pure. */
import type { Pool, PoolStatus } from '../../api/pool.ts';
import { maxMessageLength } from '../devcontainer/history/transitions.ts';
import { conditionsOf, type Cause } from '../../runtime/conditions.ts';
import { clip } from '../../text.ts';
import { backoff } from '../../backoff.ts';

export interface Member {
  name: string;
  createdAt: Date;
  /** Whether it is from today's template. */
  isCurrent: boolean;
  isAvailable: boolean;
}

/** Members that failed in a row, and why the last one did. */
export interface Trouble extends Cause {
  failures: number;
  retryAt: Date;
}

export interface Plan<T> {
  keep: T[];
  discard: T[];
  create: number;
}

/** So many at a time, so that a large pool shows its progress and leaves room for claims. */
const batch = 32;
const firstRetryMs = 2000;
const longestRetryMs = 10 * 60_000;

export function decide<T extends Member>(size: number, members: T[], trouble: Trouble | undefined, now: Date): Plan<T> {
  const current = members.filter(({ isCurrent }) => isCurrent);
  const best = current.toSorted((a, b) => Number(b.isAvailable) - Number(a.isAvailable));
  const keep = best.slice(0, size);
  const discard = [...members.filter(({ isCurrent }) => !isCurrent), ...best.slice(size)];
  // A template that fails is tried with one member at a time.
  const mayTry = trouble && now >= trouble.retryAt && keep.every(({ isAvailable }) => isAvailable);
  return { keep, discard, create: Math.min(size - keep.length, trouble ? Number(mayTry) : batch) };
}

/** The trouble that the status remembers, unless the template has been edited or has worked since. */
export function troubleOf({ spec, status }: Pool, templateHash: string, members: Member[]): Trouble | undefined {
  const { failures, reason = '', message = '' } = status;
  const isStalled = status.conditions?.some((it) => it.type === 'Stalled' && it.status === 'True');
  if (!failures || !isStalled || status.templateHash !== templateHash) return undefined;
  const retryAt = new Date(status.retryAt!);
  const working = members.filter(({ isAvailable }) => isAvailable);
  // Creation times are whole seconds.
  const hasRecovered = working.some(({ createdAt }) => createdAt.getTime() + 1000 > retryAt.getTime());
  return hasRecovered || working.length >= spec.size ? undefined : { failures, retryAt, reason, message };
}

/** Members that were made together and fail together count once. One that was ready for a moment clears no count. */
export function afterFailure(
  before: PoolStatus,
  templateHash: string,
  trouble: Trouble | undefined,
  cause: Cause,
  now: Date,
): Trouble {
  if (trouble && now < trouble.retryAt) return trouble;
  const isRecent =
    before.templateHash === templateHash && now.getTime() - Date.parse(before.retryAt ?? '') < longestRetryMs;
  const failures = (trouble?.failures ?? (isRecent ? before.failures! : 0)) + 1;
  return {
    ...cause,
    failures,
    retryAt: new Date(now.getTime() + backoff(failures, firstRetryMs, longestRetryMs)),
  };
}

export interface Stock {
  templateHash: string;
  members: number;
  available: number;
  trouble?: Trouble;
  /** What holds up a member that has not failed. */
  waiting?: Cause;
}

export function statusOf(
  { metadata, spec, status }: Pool,
  { trouble, waiting, ...counts }: Stock,
  now: Date,
): PoolStatus {
  const isFull = counts.available === spec.size && !trouble;
  const progress = {
    reason: isFull ? 'Full' : 'Filling',
    message: `${counts.available} of ${spec.size} members are ready.`,
  };
  const { reason, message } = trouble ?? waiting ?? progress;
  // A refusal quotes the name that was tried, which is new each time. Each new status would cause another try.
  const steady =
    waiting && !trouble ? message.replaceAll(new RegExp(`(${metadata.name})-[0-9a-f]{8}`, 'g'), '$1-…') : message;
  const cause = { reason, message: clip(steady, maxMessageLength) };
  const earlier = status.templateHash === counts.templateHash ? status : undefined;
  const states = [
    { type: 'Ready', holds: isFull, ...cause },
    { type: 'Reconciling', holds: !isFull && !trouble, ...cause },
    { type: 'Stalled', holds: trouble !== undefined, ...cause },
  ];
  return {
    observedGeneration: metadata.generation!,
    ...counts,
    ...cause,
    failures: trouble?.failures ?? earlier?.failures,
    retryAt: trouble?.retryAt.toISOString() ?? earlier?.retryAt,
    conditions: conditionsOf(states, status.conditions, metadata.generation!, now),
  };
}

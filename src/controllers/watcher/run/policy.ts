/** A run's `wait` settings, and the schedule of its attempts. Pure. */
import { milliseconds } from '../../../api/duration.ts';
import { wait as waitSchema, type Policy, type Wait } from '../../../api/wait.ts';
import { backoff } from '../../../backoff.ts';
import { isExtra, scheduledAttempts } from '../../../store/run-rows.ts';
import type { Progress } from '../../../store/watchers.ts';

const operatorDefaults = { timeout: '10m', interval: '2s', attemptTimeout: '10s', successThreshold: 1 } satisfies Wait;

const fields = waitSchema.keyof().options;
const longest = '365d';
const shortest = { timeout: '1ms', interval: '50ms', maxInterval: '50ms', attemptTimeout: '1ms' };
const longestSpreadMs = 5000;

/** Each field comes from the spec, else from the ProjectConfig, else from the operator. The result names the source. */
export function resolvePolicy(spec: Wait | undefined, project: Wait | undefined): Policy {
  const layers: [string, Wait | undefined][] = [
    ['spec', spec],
    ['project', project],
    ['operator', operatorDefaults],
  ];
  const entries = fields.flatMap((field) => {
    const [source, wait] = layers.find(([, layer]) => layer?.[field] !== undefined) ?? [];
    return wait ? [[field, { value: wait[field], source }]] : [];
  });
  return Object.fromEntries(entries) as Policy;
}

/** Checks what the CRD cannot: the ranges of durations, and conflicts between settings from different sources. */
export function policyProblem(policy: Policy): string | undefined {
  const name = (field: keyof Policy): string =>
    `wait.${field} (${policy[field]!.value}${policy[field]!.source === 'project' ? ', from the ProjectConfig' : ''})`;
  for (const [field, least] of Object.entries(shortest) as [keyof typeof shortest, string][]) {
    const ms = milliseconds(policy[field]?.value ?? least);
    if (!(ms >= milliseconds(least) && ms <= milliseconds(longest)))
      return `${name(field)} must be from ${least} to ${longest}.`;
  }
  if (policy.maxAttempts && policy.maxAttempts.value < policy.successThreshold.value) {
    return `${name('maxAttempts')} is too few to reach ${name('successThreshold')}.`;
  }
  return undefined;
}

export function deadlineOf(policy: Policy, startedAt: Date): Date {
  return new Date(startedAt.getTime() + Math.min(milliseconds(policy.timeout.value) || 0, milliseconds(longest)));
}

/** The time from the last scheduled attempt to the next. A streak of met attempts is confirmed at the plain interval. */
export function gapAfter({ run, last }: Progress): number {
  const { interval, maxInterval = interval } = run.policy;
  const [first, most] = [milliseconds(interval.value), milliseconds(maxInterval.value)];
  return last?.outcome === 'met' ? first : Math.max(first, backoff(scheduledAttempts(run), first, most));
}

/**
 * When the next scheduled attempt is due. It counts from when the last one was due, so the interval does not drift.
 * It is due now after a long delay, so that missed attempts do not come in a burst, and after the clock was set back.
 */
export function nextDue(progress: Progress, now: Date): Date {
  const { last } = progress;
  if (!last || last.startedAt > now) return now;
  const gap = gapAfter(progress);
  const due = last.dueAt.getTime() + (isExtra(last) ? 0 : gap);
  return now.getTime() - due > gap / 2 ? now : new Date(due);
}

/** For a run whose next attempt is overdue: a time soon, picked by `share` from 0 to 1, well before the deadline. */
export function spreadOut(progress: Progress, share: number, now: Date): Date | undefined {
  if (!progress.last || nextDue(progress, now) > now) return undefined;
  const untilDeadline = progress.run.deadline.getTime() - now.getTime();
  const window = Math.min(gapAfter(progress), longestSpreadMs, untilDeadline / 4);
  return new Date(now.getTime() + Math.max(window, 0) * share);
}

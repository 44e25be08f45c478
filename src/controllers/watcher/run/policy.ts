/** How long and how often a run tries. Pure. */
import { milliseconds } from '../../../api/duration.ts';
import type { Policy, Wait } from '../../../api/wait.ts';
import type { Attempt } from '../../../store/run-rows.ts';
import { backoff } from '../../../backoff.ts';

const operatorDefaults = { timeout: '10m', interval: '2s', attemptTimeout: '10s', successThreshold: 1 } satisfies Wait;

const fields = ['timeout', 'interval', 'maxInterval', 'maxAttempts', 'attemptTimeout', 'successThreshold'] as const;
const longest = '365d';
const shortest = { timeout: '1ms', interval: '50ms', maxInterval: '50ms', attemptTimeout: '1ms' };

/** Each field comes from the spec, else from the ProjectConfig, else from the operator, and remembers which. */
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

/** What the CRD cannot refuse: ranges of durations, and clashes between settings from different places. */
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

/** The time between this attempt and the next. A run of met attempts is confirmed at the plain interval. */
export function gapAfter({ number, outcome }: Attempt, { interval, maxInterval = interval }: Policy): number {
  const [first, most] = [milliseconds(interval.value), milliseconds(maxInterval.value)];
  return outcome === 'met' ? first : Math.max(first, backoff(number, first, most));
}

/**
 * When the attempt after this one is due. Counting from when the last was due, not from when it ran, keeps the interval
 * from drifting. After a long delay the count starts afresh, so that missed attempts are not made up for in a burst.
 * So it does if the last attempt lies in the future, which means that the clock was set back.
 */
export function nextDue(last: Attempt, policy: Policy, now: Date): Date {
  const gap = gapAfter(last, policy);
  const due = last.dueAt.getTime() + gap;
  return now.getTime() - due > gap / 2 || last.dueAt > now ? now : new Date(due);
}

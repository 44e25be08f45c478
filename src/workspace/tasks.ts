/** How a decision waits for a background task. Pure. */
import type { Cause } from '../runtime/conditions.ts';
import type { ObservedWorkspace } from './observe.ts';
import { nextPoll } from './readiness/waiting.ts';
import type { Wait } from './steps.ts';

/** Most tasks end sooner than this, and then no status has to say that they are running. */
const quietMs = 300;

export interface TaskWording {
  /** What the status says while the task is slow. */
  running?: Cause;
  /** What the status says, followed by the error, while the task fails. Unset for a task that cannot fail. */
  failing?: Cause;
}

/**
 * The result of the task that `action` starts, or else the next step: to start it, to wait for it, or to try it again.
 * `Result` is the type that the action's task resolves with.
 */
export function awaitTask<Result, Action extends { task: string }>(
  action: Action,
  { tasks, since }: Pick<ObservedWorkspace, 'tasks' | 'since'>,
  { running, failing }: TaskWording,
  now: Date,
): { result: Result } | { step: Action | Wait } {
  const state = tasks.get(action.task);
  if (!state) return { step: action };
  const { startedAt, endedAt, result, error } = state;
  if (result !== undefined) return { result: result as Result };

  const cause = failing && error ? { ...failing, message: `${failing.message}: ${error}` } : running;
  if (endedAt) {
    const retryAt = nextPoll(since, endedAt);
    return { step: retryAt <= now ? action : { do: 'wait', cause, until: retryAt } };
  }
  const slowAt = new Date(startedAt.getTime() + quietMs);
  return { step: now < slowAt ? { do: 'wait', keepStatus: true, until: slowAt } : { do: 'wait', cause } };
}

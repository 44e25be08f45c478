/** The decisions about a workspace whose pod is up: pause, health, idleness, and what a crash leads to. Pure. */
import type { Pod } from '../../kube/objects.ts';
import type { Cause } from '../../runtime/conditions.ts';
import { after, enter, fail, remember, replace, type Observed, type Step } from './step.ts';
import { backoff } from '../../backoff.ts';

/** After this long without a failure, earlier ones are forgotten. */
const healthySpellMs = 10 * 60_000;

/** Each signal is announced in the status first, so a successor sends it again. */
export function lookAfter(observed: Observed, pod: Pod, now: Date): Step {
  const { settings, phase, memory, owner } = observed;
  const { processes } = memory;
  if (settings.state === 'paused') {
    if (processes === 'freezing') return { do: 'freeze' };
    if (processes !== 'frozen') return remember({ processes: 'freezing', healthFailures: undefined });
    return phase === 'paused' ? { do: 'wait' } : enter('paused', 'PauseRequested', 'Its processes are frozen.');
  }
  if (processes === 'thawing') return { do: 'thaw' };
  if (processes) return remember({ processes: 'thawing' });
  if (phase === 'paused') return enter('running', 'Resumed', 'Its processes run again.');
  if (observed.isIdle) {
    return enter('stopping', 'Idle', `Nobody has used it for ${settings.idleTimeout}.`, {
      idleGeneration: owner.generation,
    });
  }
  return followHealth(observed, pod, now);
}

function followHealth(observed: Observed, pod: Pod, now: Date): Step {
  const { settings, phase, since, memory, health: { failures = 0, problem = 'it failed before' } = {} } = observed;
  if (failures > 0) {
    const reason = 'HealthCheckFailed';
    if (phase !== 'degraded')
      return enter('degraded', reason, `The health check failed: ${problem}.`, { healthFailures: failures });
    if (failures >= (settings.health?.failureThreshold ?? 3)) {
      return afterCrash(
        observed,
        pod,
        { reason, message: `The health check failed ${failures} times in a row: ${problem}.` },
        now,
      );
    }
    return failures === memory.healthFailures ? { do: 'wait' } : remember({ healthFailures: failures });
  }
  if (phase === 'degraded') return enter('running', 'Recovered', 'It is healthy again.', { healthFailures: undefined });
  if (!memory.restarts) return { do: 'wait' };
  const until = new Date(since.getTime() + healthySpellMs);
  return until > now ? { do: 'wait', until } : remember({ restarts: 0 });
}

export function afterCrash(observed: Observed, pod: Pod, cause: Cause, now: Date): Step {
  const restarts = observed.memory.restarts ?? 0;
  if (restarts >= observed.settings.maxRestarts) {
    const message = restarts > 0 ? `${cause.message} It was restarted ${restarts} times.` : cause.message;
    return fail(observed, { reason: 'RestartsExhausted', message });
  }
  const delayMs = restarts === 0 ? 0 : backoff(restarts, 1000, 60_000);
  return replace(cause, pod, { restarts: restarts + 1, retryAt: after(now, delayMs) });
}

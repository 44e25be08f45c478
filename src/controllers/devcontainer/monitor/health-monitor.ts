/**
 * Checks the health and the activity of running workspaces, beside the work queue. What was found becomes part of what
 * `decide` observes. A workspace that is paused, or about to be, is left alone.
 */
import pLimit, { type LimitFunction } from 'p-limit';
import type { Health } from '../../../api/health.ts';
import { containerName } from '../../../api/devcontainer.ts';
import { milliseconds } from '../../../api/duration.ts';
import { sleepUnlessAborted, timerDelay } from '../../../timers.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { exec } from '../../../kube/exec.ts';
import { keyOf, type Pod } from '../../../kube/objects.ts';
import type { Leadership } from '../../../kube/leadership.ts';
import { fingerprint } from '../../../text.ts';
import { examine } from './health-check.ts';
import { script } from '../../../workspace/pod/text.ts';
import type { Observed, Readings } from '../step.ts';

const activityScript = script('activity');

interface Routine {
  /** What it was started for. */
  signature: string;
  stop: AbortController;
  readings: Readings;
  /** One exec at a time, or the activity check would take the health check for a visitor. */
  inTurn: LimitFunction;
  changed(readings: Readings): void;
}

export class HealthMonitor {
  readonly #client: KubeClient;
  readonly #leadership: Leadership;
  readonly #wake: (key: string) => void;
  readonly #routines = new Map<string, Routine>();

  constructor(client: KubeClient, leadership: Leadership, wake: (key: string) => void) {
    this.#client = client;
    this.#leadership = leadership;
    this.#wake = wake;
    leadership.signal.addEventListener('abort', () => this.#routines.forEach(({ stop }) => stop.abort()));
  }

  /** Starts or ends the checks that this workspace should have now, and answers with what they have found. */
  follow({ owner, phase, pod, memory, settings }: Observed): Readings {
    const { health, idleTimeout, state } = settings;
    const isUp = (phase === 'running' || phase === 'degraded') && state === 'running' && !memory.processes;
    const signature =
      isUp && pod && (health ?? idleTimeout) ? fingerprint([pod.metadata.uid, health, idleTimeout]) : undefined;
    if (this.#routines.get(owner.uid)?.signature !== signature) this.forget(owner.uid);
    if (!signature) return {};
    if (!this.#routines.has(owner.uid)) {
      const routine: Routine = {
        signature,
        stop: new AbortController(),
        readings: { health: health && { failures: memory.healthFailures ?? 0 } },
        inTurn: pLimit(1),
        changed: (readings) => {
          Object.assign(routine.readings, readings);
          this.#wake(keyOf(owner));
        },
      };
      this.#routines.set(owner.uid, routine);
      if (health) void this.#checkHealth(routine, pod!, health);
      if (idleTimeout) void this.#checkActivity(routine, pod!, milliseconds(idleTimeout));
    }
    return this.#routines.get(owner.uid)!.readings;
  }

  forget(uid: string): void {
    this.#routines.get(uid)?.stop.abort();
    this.#routines.delete(uid);
  }

  async #checkHealth(routine: Routine, pod: Pod, health: Health): Promise<void> {
    const intervalMs = Math.max(milliseconds(health.interval ?? '10s'), 100);
    const timeoutMs = timerDelay(milliseconds(health.timeout ?? '5s'));
    await this.#repeat(routine, intervalMs * (1 - Math.random() / 2), async (signal) => {
      const found = await examine(health, pod, this.#client, timeoutMs, signal);
      const before = routine.readings.health!.failures;
      if (found && (found.problem ?? before > 0)) {
        routine.changed({ health: { failures: found.problem ? before + 1 : 0, problem: found.problem } });
      }
      return intervalMs;
    });
  }

  /** The pod itself keeps the time of its last activity, which is how the timer outlives a leader. */
  async #checkActivity(routine: Routine, pod: Pod, timeoutMs: number): Promise<void> {
    const everyMs = Math.min(Math.max(timeoutMs / 4, 250), 60_000);
    const target = { ...pod.metadata, container: containerName };
    await this.#repeat(routine, (everyMs * Math.random()) / 10, async (signal) => {
      const limit = AbortSignal.any([signal, AbortSignal.timeout(30_000)]);
      const answer = await exec(this.#client.config, target, ['/bin/sh', '-c', activityScript], limit).catch(
        () => undefined,
      );
      // What cannot be read is not idle.
      const idleMs = (answer?.exitCode === 0 && 10 * Number(answer.stdout.text)) || 0;
      if (idleMs >= timeoutMs !== (routine.readings.isIdle ?? false)) routine.changed({ isIdle: idleMs >= timeoutMs });
      return Math.max(Math.min(everyMs, timeoutMs - idleMs), 250);
    });
  }

  /** `check` resolves with the time until the next. */
  async #repeat(
    { stop: { signal }, inTurn }: Routine,
    firstMs: number,
    check: (signal: AbortSignal) => Promise<number>,
  ): Promise<void> {
    const guarded = (): Promise<number> => {
      this.#leadership.check();
      return check(signal);
    };
    for (let waitMs = firstMs; await sleepUnlessAborted(waitMs, signal).then(() => !signal.aborted);) {
      waitMs = await inTurn(guarded).catch(() => waitMs);
    }
  }
}

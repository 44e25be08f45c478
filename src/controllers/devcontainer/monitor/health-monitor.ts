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
import { sameJson } from '../../../text.ts';
import { examine } from './health-check.ts';
import { scripts } from '../../../workspace/scripts/assembled.ts';
import { signatureOf, type MonitorTarget, type Readings } from './target.ts';

interface Routine {
  /** What it was started for. */
  signature: string;
  health?: Health;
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

  /** What the checks have found for exactly this target. Changes nothing. */
  readingsOf(target: MonitorTarget): Readings {
    const signature = signatureOf(target);
    if (!signature) return {};
    const routine = this.#routines.get(target.owner.uid);
    if (routine?.signature === signature) return { ...routine.readings };
    const isOtherCheck = routine !== undefined && !sameJson(routine.health, target.health);
    return { health: target.health && { failures: isOtherCheck ? 0 : (target.recordedFailures ?? 0) } };
  }

  /** Starts, changes or stops the checks, so that they are those that the target asks for. */
  follow(target: MonitorTarget): void {
    const { owner, pod, health, idleTimeout } = target;
    const signature = signatureOf(target);
    if (this.#routines.get(owner.uid)?.signature === signature) return;
    const readings = this.readingsOf(target);
    this.forget(owner.uid);
    if (!signature) return;
    const routine: Routine = {
      signature,
      health,
      stop: new AbortController(),
      readings,
      inTurn: pLimit(1),
      changed: (found) => {
        Object.assign(readings, found);
        this.#wake(keyOf(owner));
      },
    };
    this.#routines.set(owner.uid, routine);
    if (health) void this.#checkHealth(routine, pod!, health);
    if (idleTimeout) void this.#checkActivity(routine, pod!, milliseconds(idleTimeout));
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
      const answer = await exec(this.#client.config, target, ['/bin/sh', '-c', scripts.activity], limit).catch(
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

/** Turns what the controllers report into metrics and Kubernetes Events. */
import { devContainers } from '../api/devcontainer.ts';
import type { Transition } from '../api/lifecycle.ts';
import { isVerdict, watchers } from '../api/watcher.ts';
import type { Kind } from '../kube/objects.ts';
import type { Progress } from '../store/watchers.ts';
import type { EventRecorder, InvolvedObject } from './event-recorder.ts';
import { eventForTransition, eventForVerdict, type EventContent } from './event-rules.ts';
import type { Metrics } from './metrics.ts';

export class Reporter {
  readonly #metrics: Metrics;
  readonly #events: EventRecorder;

  constructor(metrics: Metrics, events: EventRecorder) {
    this.#metrics = metrics;
    this.#events = events;
  }

  /** Called when a DevContainer enters a phase. The last of `transitions` is the new one. */
  entered(object: InvolvedObject & { transitions: Transition[] }): void {
    const { transitions } = object;
    const last = transitions.at(-1)!;
    this.#metrics.transitions.inc({ from: last.from ?? 'none', to: last.to });
    if (last.from === 'starting' && last.to === 'running') {
      // If a start took several pods, measure from the first of them, or from the oldest transition that is still
      // listed.
      const first = transitions.findLast(({ from, to }) => to === 'starting' && from !== 'starting') ?? transitions[0]!;
      this.#metrics.start.observe(secondsBetween(new Date(first.at), new Date(last.at)));
    }
    this.#recordEvent(devContainers, object, eventForTransition(last));
  }

  /**
   * Called when a Watcher's run or latest attempt changes. A new attempt is reported after its row is committed, right
   * before its probe runs.
   */
  progressed(before: Progress | undefined, { run, last }: Progress): void {
    if (before?.run.run !== run.run) return;
    const previous = before.last?.number === last?.number ? before.last : undefined;
    if (last && !last.outcome && !previous) this.#metrics.lateness.observe(secondsBetween(last.dueAt, new Date()));
    if (last?.outcome && !previous?.outcome) this.#metrics.attempts.inc({ outcome: last.outcome });
    if (isVerdict(run.phase) && !isVerdict(before.run.phase)) {
      this.#metrics.verdicts.inc({ phase: run.phase });
      this.#recordEvent(watchers, run, eventForVerdict(run));
    }
  }

  #recordEvent(kind: Kind<unknown>, object: InvolvedObject, content: EventContent | undefined): void {
    if (content) void this.#events.send(kind, object, content).then((sent) => sent || this.#metrics.lostEvents.inc());
  }
}

/** Never negative, even if the clock was set back. */
function secondsBetween(earlier: Date, later: Date): number {
  return Math.max(later.getTime() - earlier.getTime(), 0) / 1000;
}

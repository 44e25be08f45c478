/** Hears what the controllers do, and turns it into metrics and Events. */
import { devContainers } from '../api/devcontainer.ts';
import type { Transition } from '../api/lifecycle.ts';
import { isVerdict, watchers } from '../api/watcher.ts';
import type { Kind } from '../kube/objects.ts';
import type { Progress } from '../store/watchers.ts';
import type { EventRecorder, Subject } from './event-recorder.ts';
import type { Metrics } from './metrics.ts';
import { eventForTransition, eventForVerdict, type EventContent } from './event-rules.ts';

export class Reporter {
  readonly #metrics: Metrics;
  readonly #events: EventRecorder;

  constructor(metrics: Metrics, events: EventRecorder) {
    this.#metrics = metrics;
    this.#events = events;
  }

  /** A DevContainer has just made the last of these transitions. */
  entered(subject: Subject & { transitions: Transition[] }): void {
    const { transitions } = subject;
    const last = transitions.at(-1)!;
    this.#metrics.transitions.inc({ from: last.from ?? 'none', to: last.to });
    if (last.from === 'starting' && last.to === 'running') {
      // A start that needed several pods counts from its first, or from the oldest that is still in the trail.
      const first = transitions.findLast(({ from, to }) => to === 'starting' && from !== 'starting') ?? transitions[0]!;
      this.#metrics.start.observe(secondsBetween(new Date(first.at), new Date(last.at)));
    }
    this.#tell(devContainers, subject, eventForTransition(last));
  }

  /** A Watcher has moved on. An attempt is opened here only once its row is committed, right before its probe. */
  progressed(before: Progress | undefined, { run, last }: Progress): void {
    if (before?.run.run !== run.run) return;
    const known = before.last?.number === last?.number ? before.last : undefined;
    if (last && !last.outcome && !known) this.#metrics.lateness.observe(secondsBetween(last.dueAt, new Date()));
    if (last?.outcome && !known?.outcome) this.#metrics.attempts.inc({ outcome: last.outcome });
    if (isVerdict(run.phase) && !isVerdict(before.run.phase)) {
      this.#metrics.verdicts.inc({ phase: run.phase });
      this.#tell(watchers, run, eventForVerdict(run));
    }
  }

  #tell(kind: Kind<unknown>, subject: Subject, news: EventContent | undefined): void {
    if (news) void this.#events.send(kind, subject, news).then((sent) => sent || this.#metrics.lostEvents.inc());
  }
}

/** Never negative, although a clock can be set back. */
function secondsBetween(earlier: Date, later: Date): number {
  return Math.max(later.getTime() - earlier.getTime(), 0) / 1000;
}

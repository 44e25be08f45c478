/** Every Prometheus metric. Each label has a short, fixed list of values, so the number of series is bounded. */
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { lifecycle, phases } from '../api/lifecycle.ts';
import { isVerdict, outcomes, runPhases } from '../api/watcher.ts';

const shortBuckets = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];
const longBuckets = [0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800];

export class Metrics {
  /** The running controllers. Empty while this replica is not the leader. */
  controllers: { backlog: { kind: string; depth: number } }[] = [];
  readonly registry = new Registry();

  readonly leader = this.#gauge('leader', 'Whether this replica is the leader.');
  readonly electionsWon = this.#counter('leader_terms_total', 'How many times this replica has become the leader.');
  readonly kubernetes = this.#gauge('kubernetes_connected', 'Whether the API server responds and every watch is open.');
  readonly store = this.#gauge(
    'store_connected',
    'Whether the database responds and accepts the writes of the leader.',
  );
  readonly commit = this.#histogram(
    'store_commit_seconds',
    'How long one batch of writes took to commit.',
    shortBuckets,
  );
  readonly queue = this.#gauge('queue_depth', 'Objects in the work queue.', 'kind');

  readonly devContainers = this.#gauge('devcontainers', 'DevContainers in each phase.', 'phase');
  readonly transitions = this.#counter(
    'devcontainer_transitions_total',
    'Phase transitions of DevContainers.',
    'from',
    'to',
  );
  readonly start = this.#histogram('devcontainer_start_seconds', 'The time from starting to running.', longBuckets);
  readonly unrecorded = this.#gauge(
    'unrecorded_transitions',
    'Transitions that are in a status and not yet in the database.',
  );

  readonly watchers = this.#gauge('watchers', 'Watchers in each phase.', 'phase');
  readonly attempts = this.#counter('watcher_attempts_total', 'Completed Watcher attempts.', 'outcome');
  readonly verdicts = this.#counter('watcher_verdicts_total', 'Completed Watcher runs.', 'phase');
  readonly lateness = this.#histogram(
    'watcher_lateness_seconds',
    'The delay between when an attempt was due and when it began.',
    shortBuckets,
  );

  readonly lostEvents = this.#counter(
    'events_lost_total',
    'Kubernetes Events that were dropped by a rate limit or refused by the API server.',
  );

  constructor() {
    collectDefaultMetrics({ register: this.registry });
    // Start every series at 0: Prometheus's increase() misses the first increment of a series that appears at 1.
    this.transitions.inc({ from: 'none', to: 'discovered' }, 0);
    for (const from of phases.filter((phase) => phase !== 'deleted'))
      for (const to of [...lifecycle[from], 'deleted']) this.transitions.inc({ from, to }, 0);
    for (const outcome of outcomes) this.attempts.inc({ outcome }, 0);
    for (const phase of runPhases.filter(isVerdict)) this.verdicts.inc({ phase }, 0);
  }

  #gauge<Label extends string = never>(name: string, help: string, ...labelNames: Label[]): Gauge<Label> {
    return new Gauge({ name: `berth_${name}`, help, labelNames, registers: [this.registry] });
  }

  #counter<Label extends string = never>(name: string, help: string, ...labelNames: Label[]): Counter<Label> {
    return new Counter({ name: `berth_${name}`, help, labelNames, registers: [this.registry] });
  }

  #histogram(name: string, help: string, buckets: number[]): Histogram {
    return new Histogram({ name: `berth_${name}`, help, buckets, registers: [this.registry] });
  }
}

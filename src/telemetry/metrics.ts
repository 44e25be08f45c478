/** Every Prometheus metric. A label's values are a short fixed list, so the number of series never grows. */
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { lifecycle, phases } from '../api/lifecycle.ts';
import { isVerdict, outcomes, runPhases } from '../api/watcher.ts';

const quick = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];
const slow = [0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800];

export class Metrics {
  /** The controllers of the current term. */
  controllers: { backlog: { kind: string; depth: number } }[] = [];
  readonly registry = new Registry();

  readonly leader = this.#gauge('leader', 'Whether this replica leads.');
  readonly electionsWon = this.#counter('leader_terms_total', 'How often this replica has become the leader.');
  readonly kubernetes = this.#gauge('kubernetes_connected', 'Whether the API server answers and every watch is open.');
  readonly store = this.#gauge('store_connected', 'Whether the database answers and takes the writes of a leader.');
  readonly commit = this.#histogram('store_commit_seconds', 'How long one batch of writes took to commit.', quick);
  readonly queue = this.#gauge('queue_depth', 'Objects that wait for their reconcile to begin.', 'kind');

  readonly devContainers = this.#gauge('devcontainers', 'DevContainers in each phase.', 'phase');
  readonly transitions = this.#counter('devcontainer_transitions_total', 'Changes of phase.', 'from', 'to');
  readonly start = this.#histogram('devcontainer_start_seconds', 'The time from starting to running.', slow);
  readonly unrecorded = this.#gauge('unrecorded_transitions', 'Transitions that wait in a status for the database.');

  readonly watchers = this.#gauge('watchers', 'Watchers in each phase.', 'phase');
  readonly attempts = this.#counter('watcher_attempts_total', 'Attempts that have ended.', 'outcome');
  readonly verdicts = this.#counter('watcher_verdicts_total', 'Runs that have ended.', 'phase');
  readonly lateness = this.#histogram('watcher_lateness_seconds', 'How long after it was due an attempt began.', quick);

  readonly lostEvents = this.#counter('events_lost_total', 'Kubernetes Events that were over a limit or refused.');

  constructor() {
    collectDefaultMetrics({ register: this.registry });
    // Prometheus sees no increase in a series that first appears with the value 1.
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

/** What a Watcher's status says. Pure. */
import { isVerdict, type Watcher, type WatcherStatus } from '../../api/watcher.ts';
import { conditionsOf, unrecorded, type ConditionState } from '../../runtime/conditions.ts';
import type { Attempt, Run } from '../../store/run-rows.ts';

export interface Shown {
  run: Run;
  attempt?: Attempt;
  /** Whether the run is held up by the database, or has something that the database lacks. */
  awaitsStore: boolean;
}

export function statusOf(
  { metadata, status }: Watcher,
  { run, attempt, awaitsStore }: Shown,
  now: Date,
): WatcherStatus {
  const { phase, namespace, name, uid } = run;
  const isOver = isVerdict(phase);
  const { reason, message } = awaitsStore && !isOver ? unrecorded : run;
  const states: ConditionState[] = [
    { type: 'Ready', holds: phase === 'succeeded', reason, message },
    { type: 'Reconciling', holds: !isOver, reason, message },
    { type: 'Stalled', holds: isOver && phase !== 'succeeded', reason, message },
    { type: 'Finished', holds: isOver, reason, message },
    ...(awaitsStore ? [unrecorded] : []),
  ];
  return {
    observedGeneration: metadata.generation!,
    phase,
    reason,
    message,
    run: run.run,
    attempts: run.attempts,
    startedAt: run.startedAt.toISOString(),
    deadline: run.deadline.toISOString(),
    finishedAt: run.finishedAt?.toISOString(),
    decidedBy: run.decidedBy,
    policy: run.policy,
    lastAttempt: attempt && {
      number: attempt.number,
      outcome: attempt.outcome!,
      at: attempt.finishedAt!.toISOString(),
      summary: attempt.summary!,
      observed: attempt.observed,
    },
    history: `/api/v1/namespaces/${namespace}/watchers/${name}/attempts?uid=${uid}&run=${run.run}`,
    specHash: run.specHash,
    observedRerun: run.rerun,
    conditions: conditionsOf(states, status.conditions, metadata.generation!, now),
  };
}

/** Whether the difference can wait its turn: nobody's `kubectl wait` depends on it. */
export function isMereProgress({ metadata, status }: Watcher, { phase, run }: Run): boolean {
  return (
    !isVerdict(phase) &&
    status.phase === phase &&
    status.run === run &&
    status.observedGeneration === metadata.generation
  );
}

export function showsProgress(status: WatcherStatus, { run, attempt, awaitsStore }: Shown): boolean {
  return (
    status.attempts === run.attempts &&
    status.lastAttempt?.number === attempt?.number &&
    saysRecorded(status) !== awaitsStore
  );
}

export function saysRecorded({ conditions }: WatcherStatus): boolean {
  return !conditions?.some(({ type }) => type === unrecorded.type);
}

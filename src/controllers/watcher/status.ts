/** Builds a Watcher's status. Pure. */
import { isVerdict, type Watcher, type WatcherStatus } from '../../api/watcher.ts';
import { conditionsOf, unrecorded, type ConditionState } from '../../runtime/conditions.ts';
import type { Attempt, Run } from '../../store/run-rows.ts';
import { runFields, saysRecorded, unrecordedRunOf } from './history/status-runs.ts';
import type { Observed, WatcherWait } from './step.ts';

export interface StatusInput {
  observed: Observed;
  wait: WatcherWait;
  /** The latest attempt whose outcome is committed. */
  recordedAttempt?: Attempt;
  /** Earlier runs that the database lacks. */
  unrecordedRuns: Run[];
}

const postponed: ConditionState = {
  ...unrecorded,
  message: 'The database is not answering, and this status cannot hold more runs. The next run begins when it returns.',
};

export function statusOf({ metadata, status }: Watcher, input: StatusInput, now: Date): WatcherStatus {
  const { observed, wait, recordedAttempt: attempt, unrecordedRuns } = input;
  const { run } = observed.progress!;
  const { phase, namespace, name, uid } = run;
  const isFinished = isVerdict(phase);
  const outage = wait.isRunPostponed ? postponed : unrecorded;
  const { reason, message } = waitsForDatabase(observed) && !isFinished ? outage : run;
  const states: ConditionState[] = [
    { type: 'Ready', holds: phase === 'succeeded', reason, message },
    { type: 'Reconciling', holds: !isFinished, reason, message },
    { type: 'Stalled', holds: isFinished && phase !== 'succeeded', reason, message },
    { type: 'Finished', holds: isFinished, reason, message },
    ...(waitsForDatabase(observed) ? [outage] : []),
  ];
  // While the next run is postponed, this status still describes the previous spec.
  const observedGeneration = wait.isRunPostponed ? status.observedGeneration : metadata.generation!;
  return {
    ...runFields(run),
    observedGeneration,
    reason,
    message,
    lastAttempt: attempt && {
      number: attempt.number,
      outcome: attempt.outcome!,
      at: attempt.finishedAt!.toISOString(),
      summary: attempt.summary!,
      observed: attempt.observed,
    },
    history: `/api/v1/namespaces/${namespace}/watchers/${name}/attempts?uid=${uid}&run=${run.run}`,
    unrecordedRuns: unrecordedRuns.length > 0 ? unrecordedRuns.map(unrecordedRunOf) : undefined,
    conditions: conditionsOf(states, status.conditions, observedGeneration, now),
  };
}

/**
 * How the new status would differ from the present one, without building it.
 * `progress` may wait for the rate limit. `other` may not, because somebody's `kubectl wait` can depend on it.
 */
export function changeInStatus({ metadata, status }: Watcher, input: StatusInput): 'none' | 'progress' | 'other' {
  const { observed, wait, recordedAttempt } = input;
  const { phase, run, attempts } = observed.progress!.run;
  const isSameStage = status.phase === phase && status.run === run && status.observedGeneration === metadata.generation;
  if (isVerdict(phase) || !isSameStage || wait.isRunPostponed) return 'other';
  const isSameProgress =
    status.attempts === attempts &&
    status.lastAttempt?.number === recordedAttempt?.number &&
    saysRecorded(status) !== waitsForDatabase(observed);
  return isSameProgress ? 'none' : 'progress';
}

/** Whether the database lacks something of this Watcher, or its outage holds the run up. */
function waitsForDatabase({ progress, hasUncommitted, storeAvailable }: Observed): boolean {
  return hasUncommitted || (!storeAvailable && !isVerdict(progress!.run.phase));
}

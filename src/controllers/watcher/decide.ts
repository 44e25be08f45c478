/** Chooses the next step for one Watcher. Pure. Together with `run/verdicts.ts`, it alone picks verdicts. */
import { isVerdict } from '../../api/watcher.ts';
import { earliest } from '../../runtime/loop.ts';
import type { Run } from '../../store/run-rows.ts';
import type { Progress } from '../../store/watchers.ts';
import { sameJson } from '../../text.ts';
import { nextDue } from './run/policy.ts';
import { addEvidence, deleted, isOpen, superseded } from './run/run.ts';
import { verdictOf } from './run/verdicts.ts';
import type { Observed, ObservedRuns, Step, WatcherWait } from './step.ts';

export function decide(observed: Observed, now: Date): Step {
  const { wanted, progress, prober, inherited } = observed;
  if (inherited) return { do: 'adoptStatus', runs: inherited };
  if (observed.needsMerge && observed.storeAvailable) return { do: 'mergeWithDatabase' };
  if (!progress) return beginRun(observed);

  const { run, last } = progress;
  if (prober && (!prober.isForCurrentRun || isVerdict(run.phase))) return { do: 'stopProber' };
  if (isOpen(last) && prober?.probe === 'answered') return { do: 'finishAttempt' };
  if (isOpen(last) && !prober?.probe) return { do: 'abandonAttempt' };

  if (needsNewRun(observed, run)) {
    return observed.isBacklogFull ? postponeRun(observed, progress, now) : beginRun(observed);
  }
  const evidence = wanted.evidence === run.evidence ? run.evidence : addEvidence(run.evidence, wanted.evidence);
  if (!sameJson(evidence, run.evidence)) return { do: 'addEvidence', evidence };
  if (isVerdict(run.phase)) return commitThenWait(observed);

  if (!prober && !observed.isDeleting) return { do: 'startProber' };
  const verdict = verdictOf(observed, progress, now);
  return verdict ? { do: 'conclude', verdict } : nextAttempt(observed, progress, now);
}

/** For a Watcher that is no longer in the cache: ends its last run. */
export function decideDeleted(observed: ObservedRuns): Step {
  const { progress, prober } = observed;
  if (!observed.isGone) return { do: 'confirmGone' };
  if (observed.needsMerge && observed.storeAvailable) return { do: 'mergeWithDatabase' };
  const wasSent = prober?.probe === 'running' || prober?.probe === 'answered';
  if (isOpen(progress?.last) && !wasSent) return { do: 'abandonAttempt' };
  if (progress && !progress.run.retiredAt) return { do: 'retireRun', verdict: deleted };
  return prober ? { do: 'stopProber' } : commitThenWait(observed);
}

function needsNewRun({ wanted, isDeleting }: Observed, run: Run): boolean {
  const isRerun = wanted.rerun !== undefined && wanted.rerun !== run.rerun;
  // A Watcher whose run ended with its deletion can exist again only because the cluster was restored.
  const isRestored = run.reason === deleted.reason;
  return !isDeleting && (wanted.specHash !== run.specHash || isRerun || isRestored);
}

/** A run freezes its defaults, so they are read from the API server: the cache may lack a ProjectConfig just applied. */
function beginRun({ wanted, defaults }: Observed): Step {
  return defaults ? { do: 'beginRun', wanted, previousVerdict: superseded } : { do: 'readDefaults' };
}

/** Dropping an unrecorded run would lose its verdict, and a new run could not probe without the database anyway. */
function postponeRun(observed: Observed, progress: Progress, now: Date): Step {
  if (isVerdict(progress.run.phase)) return commitThenWait(observed, { isRunPostponed: true });
  const verdict = verdictOf(observed, progress, now);
  if (verdict) return { do: 'conclude', verdict };
  return commitThenWait(observed, { until: progress.run.deadline, isRunPostponed: true });
}

/**
 * Attempts follow the schedule of `wait.interval`. A change of the target adds an extra attempt in between,
 * which leaves the schedule as it is.
 */
function nextAttempt(observed: Observed, progress: Progress, now: Date): Step {
  const { prober, notBefore } = observed;
  const { deadline } = progress.run;
  const mayProbe = observed.storeAvailable && !observed.isDraining;
  if (mayProbe && prober?.probe === 'unsent') return { do: 'sendProbe' };
  if (!mayProbe || prober?.probe) return commitThenWait(observed, { until: deadline });

  const dueAt = nextDue(progress, now);
  const wantedAt = earliest(dueAt, prober?.extraAttemptAt)!;
  const startAt = notBefore && notBefore > wantedAt ? notBefore : wantedAt;
  if (startAt <= now) return { do: 'openAttempt', dueAt };
  return commitThenWait(observed, { until: earliest(startAt, deadline) });
}

/** The status is written after the wait, so whatever it shows is committed first while the database answers. */
function commitThenWait({ storeAvailable, hasUncommitted }: ObservedRuns, wait?: Omit<WatcherWait, 'do'>): Step {
  return storeAvailable && hasUncommitted ? { do: 'commit' } : { do: 'wait', ...wait };
}

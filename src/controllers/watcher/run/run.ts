/** The changes that a run and its attempts go through. Pure. */
import type { Wait } from '../../../api/wait.ts';
import { isVerdict, rerunAnnotation, type Evidence, type RunPhase, type Watcher } from '../../../api/watcher.ts';
import type { Cause } from '../../../runtime/conditions.ts';
import { isExtra, type Attempt, type AttemptResult, type Run } from '../../../store/run-rows.ts';
import type { Progress } from '../../../store/watchers.ts';
import { fingerprint } from '../../../text.ts';
import { deadlineOf, resolvePolicy } from './policy.ts';

export interface Verdict extends Cause {
  phase: Exclude<RunPhase, 'pending' | 'waiting'>;
  decidedBy?: number;
}

/** The run that a Watcher's spec and annotations ask for. */
export type Wanted = Pick<Run, 'uid' | 'namespace' | 'name' | 'spec' | 'specHash' | 'evidence' | 'rerun'>;

export const superseded: Verdict = {
  phase: 'cancelled',
  reason: 'Superseded',
  message: 'The next run took its place.',
};
export const deleted: Verdict = { phase: 'cancelled', reason: 'Deleted', message: 'The Watcher was deleted.' };

const maxArtifacts = 256;

/** A waiting Watcher is reconciled several times for each attempt, and rarely changes. */
const wantedCache = new WeakMap<Watcher, Wanted>();

export function wantedBy(watcher: Watcher): Wanted {
  if (!wantedCache.has(watcher)) {
    const { uid, namespace, name, annotations } = watcher.metadata;
    const { evidence = {}, ...spec } = watcher.spec;
    wantedCache.set(watcher, {
      uid,
      namespace,
      name,
      spec,
      specHash: fingerprint(spec),
      evidence,
      rerun: annotations?.[rerunAnnotation],
    });
  }
  return wantedCache.get(watcher)!;
}

export function begin(wanted: Wanted, previous: Run | undefined, projectWait: Wait | undefined, now: Date): Progress {
  const policy = resolvePolicy(wanted.spec.wait, projectWait);
  const run: Run = {
    ...wanted,
    run: (previous?.run ?? 0) + 1,
    rerun: wanted.rerun ?? previous?.rerun,
    phase: 'pending',
    reason: 'Pending',
    message: 'No attempt has been made yet.',
    policy,
    attempts: 0,
    startedAt: now,
    deadline: deadlineOf(policy, now),
  };
  return { run };
}

/** `dueAt` is when the schedule calls for an attempt. An extra attempt is one that starts before then. */
export function openAttempt({ run, last }: Progress, dueAt: Date, now: Date): Progress {
  const number = run.attempts + 1;
  const streak = last?.number === run.attempts ? last.streak : 0;
  const attempt = { uid: run.uid, run: run.run, number, dueAt, startedAt: now, streak };
  const extraAttempts = isExtra(attempt) ? (run.extraAttempts ?? 0) + 1 : run.extraAttempts;
  return {
    run: { ...run, phase: 'waiting', reason: 'Waiting', message: 'Not verified yet.', attempts: number, extraAttempts },
    last: attempt,
  };
}

/** An extra attempt can break a streak, but never adds to it. */
export function finishAttempt(open: Attempt, result: AttemptResult, finishedAt: Date): Attempt {
  const streakIfMet = isExtra(open) ? open.streak : open.streak + 1;
  return { ...open, ...result, finishedAt, streak: result.outcome === 'met' ? streakIfMet : 0 };
}

export function abandon(open: Attempt, now: Date): Attempt {
  return finishAttempt(
    open,
    { outcome: 'abandoned', summary: 'its answer was lost with the leader or the database' },
    now,
  );
}

export function isOpen(attempt: Attempt | undefined): attempt is Attempt & { outcome: undefined } {
  return attempt !== undefined && attempt.outcome === undefined;
}

/** Gives the run its verdict, unless it has one. An attempt in flight is cut off. */
export function conclude({ run, last }: Progress, verdict: Verdict, now: Date): Progress {
  if (isVerdict(run.phase)) return { run, last };
  const cutOff: AttemptResult = { outcome: 'error', summary: `cut off when the run ended (${verdict.reason})` };
  return { run: { ...run, ...verdict, finishedAt: now }, last: isOpen(last) ? finishAttempt(last, cutOff, now) : last };
}

/** Concludes the run if it has no verdict yet, and marks it as no longer current. Retention counts from then. */
export function retire(progress: Progress, verdict: Verdict, now: Date): Progress {
  const { run, last } = conclude(progress, verdict, now);
  return { run: { ...run, retiredAt: now }, last };
}

/** Evidence only accumulates: a link that was once given stays with the run. */
export function addEvidence(kept: Evidence, given: Evidence): Evidence {
  const all = [...(kept.artifacts ?? []), ...(given.artifacts ?? [])];
  const artifacts = [...new Map(all.map((artifact) => [fingerprint(artifact), artifact])).values()];
  return {
    ...kept,
    excerpt: undefined,
    ...given,
    artifacts: all.length > 0 ? artifacts.slice(-maxArtifacts) : kept.artifacts,
  };
}

/** The changes that a run goes through. Pure. */
import type { Wait } from '../../../api/wait.ts';
import { isVerdict, rerunAnnotation, type Evidence, type RunPhase, type Watcher } from '../../../api/watcher.ts';
import type { Cause } from '../../../runtime/conditions.ts';
import type { Attempt, AttemptResult, Run } from '../../../store/run-rows.ts';
import type { Progress } from '../../../store/watchers.ts';
import { fingerprint } from '../../../text.ts';
import { deadlineOf, resolvePolicy } from './policy.ts';

export interface Verdict extends Cause {
  phase: Exclude<RunPhase, 'pending' | 'waiting'>;
  decidedBy?: number;
}

/** What a Watcher asks for now. */
export type Wanted = Pick<Run, 'uid' | 'namespace' | 'name' | 'spec' | 'specHash' | 'evidence' | 'rerun'>;

export const superseded: Verdict = {
  phase: 'cancelled',
  reason: 'Superseded',
  message: 'The next run took its place.',
};
export const deleted: Verdict = { phase: 'cancelled', reason: 'Deleted', message: 'The Watcher was deleted.' };

const maxArtifacts = 256;

/** A waiting Watcher is reconciled several times for each attempt, and rarely changes. */
const wishes = new WeakMap<Watcher, Wanted>();

export function wantedBy(watcher: Watcher): Wanted {
  if (!wishes.has(watcher)) {
    const { uid, namespace, name, annotations } = watcher.metadata;
    const { evidence = {}, ...spec } = watcher.spec;
    wishes.set(watcher, {
      uid,
      namespace,
      name,
      spec,
      specHash: fingerprint(spec),
      evidence,
      rerun: annotations?.[rerunAnnotation],
    });
  }
  return wishes.get(watcher)!;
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

export function openAttempt({ run, last }: Progress, dueAt: Date, now: Date): Progress {
  const number = run.attempts + 1;
  const streak = last?.number === run.attempts ? last.streak : 0;
  return {
    run: { ...run, phase: 'waiting', reason: 'Waiting', message: 'Not verified yet.', attempts: number },
    last: { uid: run.uid, run: run.run, number, dueAt, startedAt: now, streak },
  };
}

export function finishAttempt(open: Attempt, finding: AttemptResult, finishedAt: Date): Attempt {
  return { ...open, ...finding, finishedAt, streak: finding.outcome === 'met' ? open.streak + 1 : 0 };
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

/** Gives the run its verdict, unless it has one. An attempt that is under way is cut off. */
export function conclude({ run, last }: Progress, verdict: Verdict, now: Date): Progress {
  if (isVerdict(run.phase)) return { run, last };
  const cutOff: AttemptResult = { outcome: 'error', summary: `cut off when the run ended (${verdict.reason})` };
  return { run: { ...run, ...verdict, finishedAt: now }, last: isOpen(last) ? finishAttempt(last, cutOff, now) : last };
}

/** Ends the run if need be, and starts the clock of retention. */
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

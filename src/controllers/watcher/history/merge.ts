/** Picks a run up again from what its status shows and what the database holds. Either may be ahead. Pure. */
import { isVerdict, type Watcher } from '../../../api/watcher.ts';
import type { Attempt, Run } from '../../../store/run-rows.ts';
import type { Progress } from '../../../store/watchers.ts';
import { gapAfter, nextDue } from '../run/policy.ts';
import { abandon, addEvidence, isOpen, retire, superseded, wantedBy } from '../run/run.ts';

/** The run that a status shows, for when the database cannot say. Its last attempt never counts towards success. */
export function shownIn(watcher: Watcher): Progress | undefined {
  const { phase, run: number, policy, specHash, lastAttempt, ...status } = watcher.status;
  if (!phase || !number || !policy || !specHash) return undefined;
  // A backup tool can put a status on a new object, about which it proves nothing.
  if (!status.history?.includes(watcher.metadata.uid)) return undefined;
  const wanted = wantedBy(watcher);
  const run = {
    ...wanted,
    run: number,
    phase,
    policy,
    specHash,
    reason: status.reason!,
    message: status.message!,
    ...(wanted.specHash !== specHash && { spec: {}, evidence: {} }),
    rerun: status.observedRerun,
    attempts: status.attempts!,
    decidedBy: status.decidedBy,
    startedAt: new Date(status.startedAt!),
    deadline: new Date(status.deadline!),
    finishedAt: status.finishedAt === undefined ? undefined : new Date(status.finishedAt),
  };
  if (!lastAttempt) return { run };
  const { at, ...found } = lastAttempt;
  const times = { dueAt: new Date(at), startedAt: new Date(at), finishedAt: new Date(at) };
  return { run, last: { uid: run.uid, run: number, ...found, ...times, streak: 0 } };
}

/** Whether a status shows something that outranks what is known: a later run, or another verdict. */
export function isAhead({ run: shown }: Progress, known: Progress | undefined): boolean {
  if (shown.run !== known?.run.run) return shown.run > (known?.run.run ?? 0);
  return isVerdict(shown.phase) && shown.phase !== known.run.phase;
}

export interface Resumed {
  current: Progress;
  /** An earlier run that the database still took for the current one. */
  ended?: Progress;
}

export function resume(known: Progress, stored: Progress, now: Date): Resumed {
  // The Watcher exists, so a run that was retired at its deletion is current again: the cluster was restored.
  const { retiredAt: _retiredAt, ...theirs } = stored.run;
  const ours = known.run;
  if (theirs.run > ours.run) return { current: { ...stored, run: theirs } };
  if (theirs.run < ours.run || theirs.specHash !== ours.specHash || theirs.rerun !== ours.rerun) {
    // A run begun during an outage may have taken a number that the database had already given away.
    const run = Math.max(ours.run, theirs.run + 1);
    const last = isOpen(stored.last) ? abandon(stored.last, now) : stored.last;
    return {
      current: { run: { ...ours, run }, last: known.last && { ...known.last, run } },
      ended: retire({ run: theirs, last }, superseded, now),
    };
  }
  // A verdict that was shown stands, even against a success that was committed but never acknowledged.
  const run = merge(ours, theirs, isVerdict(ours.phase) ? ours : theirs);
  return { current: { run, last: later(known.last, stored.last) } };
}

/** Joins two accounts of a run that ended during an outage. Ours may be from a status, which has no spec. */
export function mergeEnded(ours: Run | undefined, theirs: Run): Run {
  if (ours?.specHash !== theirs.specHash) return theirs;
  return merge(ours, theirs, ours.reason === superseded.reason ? theirs : ours);
}

function merge(ours: Run, theirs: Run, { phase, reason, message, decidedBy, finishedAt }: Run): Run {
  const attempts = Math.max(ours.attempts, theirs.attempts);
  const evidence = addEvidence(theirs.evidence, { ...theirs.evidence, ...ours.evidence });
  return { ...theirs, phase, reason, message, decidedBy, finishedAt, attempts, evidence };
}

function later(known: Attempt | undefined, stored: Attempt | undefined): Attempt | undefined {
  if (!known || !stored) return known ?? stored;
  return known.number > stored.number || (known.number === stored.number && isOpen(stored)) ? known : stored;
}

const longestSpreadMs = 5000;

/** For a run whose next attempt is overdue: a moment soon, by `share` from 0 to 1, that leaves it time to finish. */
export function spreadOut({ run, last }: Progress, share: number, now: Date): Date | undefined {
  if (!last || nextDue(last, run.policy, now) > now) return undefined;
  const window = Math.min(gapAfter(last, run.policy), longestSpreadMs, (run.deadline.getTime() - now.getTime()) / 4);
  return new Date(now.getTime() + Math.max(window, 0) * share);
}

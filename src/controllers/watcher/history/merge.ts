/**
 * Merges the runs that the leader knows with those that the database holds. Pure.
 *
 * Either side can be ahead: the database after a crash between a commit and its status, the leader after an outage or
 * a restore. Both can have given the same number to different runs. The result guarantees that:
 * - a verdict that a status may have shown is kept, under a new number if its own is taken;
 * - a number is never given to a second run;
 * - the run with the highest number is current, and all others are retired.
 */
import { isVerdict } from '../../../api/watcher.ts';
import type { Attempt, Run } from '../../../store/run-rows.ts';
import type { RunHistory } from '../../../store/watchers.ts';
import { addEvidence, isOpen, retire, superseded } from '../run/run.ts';

/** `earlier` of the result holds the runs to write. If `known` begins before `stored.current`, `stored` must be whole. */
export function mergeRuns(known: RunHistory, stored: RunHistory, now: Date): Required<RunHistory> {
  const lastStored = stored.current.run;
  const storedRuns = [...(stored.earlier ?? []), lastStored];
  const merged = new Map([[lastStored.run, lastStored]]);
  let highest = lastStored.run;
  let last = stored.current.last;

  for (const ours of [...(known.earlier ?? []), known.current.run]) {
    const isCurrent = ours === known.current.run;
    const hasAppended = highest > lastStored.run;
    const sameNumber = storedRuns.find(({ run }) => run === ours.run);
    // Two leaders may each have begun a run for the same edit. That is one run.
    const theirs =
      storedRuns.find((it) => isSameRequest(it, ours) && it.startedAt.getTime() === ours.startedAt.getTime()) ??
      (sameNumber && !hasAppended && isSameRequest(sameNumber, ours) ? sameNumber : undefined);

    if (theirs) {
      merged.set(theirs.run, mergeRun(ours, theirs));
      if (isCurrent && theirs.run === highest) last = laterAttempt(renumbered(known.current.last, highest), last);
    } else if (hasOwnVerdict(ours) && ours.run < lastStored.run && !sameNumber) {
      merged.set(ours.run, ours);
    } else if (hasOwnVerdict(ours) || ours.run > highest || (isCurrent && (hasAppended || ours.run === highest))) {
      highest = Math.max(ours.run, highest + 1);
      merged.set(highest, { ...ours, run: highest });
      last = isCurrent ? renumbered(known.current.last, highest) : undefined;
    }
  }

  // The last run can be retired because the Watcher was deleted, and exist again because the cluster was restored.
  const { retiredAt: _retiredAt, ...current } = merged.get(highest)!;
  merged.delete(highest);
  const earlier = [...merged.values()].map((run) => (run.retiredAt ? run : retire({ run }, superseded, now).run));
  return { earlier, current: { run: current, last } };
}

function isSameRequest(a: Run, b: Run): boolean {
  return a.specHash === b.specHash && a.rerun === b.rerun;
}

/** `Superseded` is never a status's verdict, since the next run replaces it at once. */
function hasOwnVerdict({ phase, reason }: Run): boolean {
  return isVerdict(phase) && reason !== superseded.reason;
}

/** A verdict that was shown stands, even against a success that was committed but never acknowledged. */
function mergeRun(ours: Run, theirs: Run): Run {
  const { phase, reason, message, decidedBy, finishedAt } = hasOwnVerdict(ours) ? ours : theirs;
  return {
    ...theirs,
    phase,
    reason,
    message,
    decidedBy,
    finishedAt,
    attempts: Math.max(ours.attempts, theirs.attempts),
    extraAttempts: Math.max(ours.extraAttempts ?? 0, theirs.extraAttempts ?? 0) || undefined,
    evidence: addEvidence(theirs.evidence, { ...theirs.evidence, ...ours.evidence }),
  };
}

function renumbered(attempt: Attempt | undefined, run: number): Attempt | undefined {
  return attempt && { ...attempt, run };
}

function laterAttempt(ours: Attempt | undefined, theirs: Attempt | undefined): Attempt | undefined {
  if (!ours || !theirs) return ours ?? theirs;
  return ours.number > theirs.number || (ours.number === theirs.number && isOpen(theirs)) ? ours : theirs;
}

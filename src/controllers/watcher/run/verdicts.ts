/** When a run ends, and with which verdict. Pure. */
import { scheduledAttempts, type Attempt, type Run } from '../../../store/run-rows.ts';
import type { Progress } from '../../../store/watchers.ts';
import type { Observed } from '../step.ts';
import { deleted, isOpen, type Verdict } from './run.ts';

const storeUnavailable: Verdict = {
  phase: 'failed',
  reason: 'StoreUnavailable',
  message: 'The deadline passed while the database was unavailable, so nothing could be verified.',
};

/** Undefined while the run goes on. The first rule that applies wins. */
export function verdictOf(observed: Observed, { run, last }: Progress, now: Date): Verdict | undefined {
  const { isDeleting, prober, storeAvailable } = observed;
  if (prober?.specProblem) return { phase: 'failed', reason: 'InvalidSpec', message: prober.specProblem };

  const inTime = last?.finishedAt && last.finishedAt <= run.deadline ? last : undefined;
  if (inTime?.outcome === 'failed') {
    return { phase: 'failed', reason: inTime.reason ?? 'FailureObserved', ...decidedBy(inTime) };
  }
  const isVerified = inTime !== undefined && reachesThreshold(inTime, run);
  if (isVerified && storeAvailable) return { phase: 'succeeded', reason: 'Verified', ...decidedBy(inTime) };
  if (isDeleting) return deleted;
  if (now >= run.deadline) return storeAvailable ? timedOut('DeadlineExceeded', run, last) : storeUnavailable;

  const isExhausted = scheduledAttempts(run) >= (run.policy.maxAttempts?.value ?? Number.POSITIVE_INFINITY);
  // A status counts an attempt before it shows the outcome, and only the database knows how that attempt ended.
  const isOutcomeKnown = !isOpen(last) && (storeAvailable || last?.number === run.attempts);
  return isExhausted && isOutcomeKnown && !isVerified ? timedOut('AttemptsExhausted', run, last) : undefined;
}

/** An extra attempt adds nothing to the streak, so it can verify a run only when one met attempt is enough. */
function reachesThreshold({ outcome, streak }: Attempt, { policy }: Run): boolean {
  return outcome === 'met' && Math.max(streak, 1) >= policy.successThreshold.value;
}

function decidedBy({ number, summary }: Attempt): Pick<Verdict, 'message' | 'decidedBy'> {
  return { message: `Attempt ${number}: ${summary}`, decidedBy: number };
}

function timedOut(reason: 'DeadlineExceeded' | 'AttemptsExhausted', run: Run, last: Attempt | undefined): Verdict {
  const count = scheduledAttempts(run);
  const limit = reason === 'DeadlineExceeded' ? run.policy.timeout.value : `${count} attempt${count === 1 ? '' : 's'}`;
  const lastSeen = last ? ` Attempt ${last.number}: ${last.summary ?? 'no answer yet'}` : '';
  return { phase: 'timedOut', reason, message: `Not verified within ${limit}.${lastSeen}` };
}

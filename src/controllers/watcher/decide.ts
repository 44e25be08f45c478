/** The next step for one Watcher. Pure, and the only place where a verdict is reached. */
import { isVerdict, type Evidence } from '../../api/watcher.ts';
import type { Attempt, Run } from '../../store/run-rows.ts';
import type { Progress } from '../../store/watchers.ts';
import { sameJson } from '../../text.ts';
import { nextDue } from './run/policy.ts';
import { addEvidence, deleted, isOpen, type Verdict, type Wanted } from './run/run.ts';

export interface Observed {
  wanted: Wanted;
  isDeleting: boolean;
  progress?: Progress;
  /** Why the current run can never be carried out. */
  problem?: string;
  /** The probe of the open attempt, if this process opened it. `unsent`: the reply to its commit was lost. */
  probe?: 'unsent' | 'running' | 'answered';
  storeAvailable: boolean;
  /** Set when the target has changed: the earliest time at which that may cause an attempt. */
  changeDueAt?: Date;
  /** Set after a handover or an outage, so that overdue attempts do not all go at once. */
  notBefore?: Date;
}

export type Step =
  | { do: 'begin' }
  | { do: 'addEvidence'; evidence: Evidence }
  | { do: 'takeAnswer' }
  | { do: 'abandon' }
  | { do: 'attempt'; dueAt: Date }
  | { do: 'send' }
  | { do: 'conclude'; verdict: Verdict }
  | { do: 'wait'; until?: Date };

export function decide(observed: Observed, now: Date): Step {
  const { wanted, isDeleting, progress, probe } = observed;
  if (!progress) return { do: 'begin' };
  const { run, last } = progress;
  if (isOpen(last) && (!probe || probe === 'answered')) return { do: probe ? 'takeAnswer' : 'abandon' };

  const isRerun = wanted.rerun !== undefined && wanted.rerun !== run.rerun;
  // A run that ended with a deletion can only be seen again in a cluster that was restored.
  const isRestored = run.reason === deleted.reason;
  if (!isDeleting && (wanted.specHash !== run.specHash || isRerun || isRestored)) return { do: 'begin' };
  const evidence = wanted.evidence === run.evidence ? run.evidence : addEvidence(run.evidence, wanted.evidence);
  if (!sameJson(evidence, run.evidence)) return { do: 'addEvidence', evidence };
  if (isVerdict(run.phase)) return { do: 'wait' };

  const verdict = verdictOf(observed, progress, now);
  if (verdict) return { do: 'conclude', verdict };
  if (probe === 'unsent' && observed.storeAvailable) return { do: 'send' };
  if (probe || !observed.storeAvailable) return { do: 'wait', until: run.deadline };

  const dueAt = earliest(last ? nextDue(last, run.policy, now) : now, observed.changeDueAt);
  const goAt = observed.notBefore && observed.notBefore > dueAt ? observed.notBefore : dueAt;
  return goAt <= now ? { do: 'attempt', dueAt } : { do: 'wait', until: earliest(goAt, run.deadline) };
}

function verdictOf(
  { isDeleting, problem, storeAvailable }: Observed,
  { run, last }: Progress,
  now: Date,
): Verdict | undefined {
  if (problem) return { phase: 'failed', reason: 'InvalidSpec', message: problem };
  const inTime = last?.finishedAt && last.finishedAt <= run.deadline ? last : undefined;
  if (inTime?.outcome === 'failed') {
    return { phase: 'failed', reason: inTime.reason ?? 'FailureObserved', ...decidedBy(inTime) };
  }
  const isMet = inTime?.outcome === 'met' && inTime.streak >= run.policy.successThreshold.value;
  if (isMet && storeAvailable) return { phase: 'succeeded', reason: 'Verified', ...decidedBy(inTime) };
  if (isDeleting) return deleted;
  if (now >= run.deadline) return storeAvailable ? ranOut('DeadlineExceeded', run, last) : unverifiable;
  const isSpent = run.attempts >= (run.policy.maxAttempts?.value ?? Number.POSITIVE_INFINITY);
  // A status counts an attempt before it shows the outcome, and only the database knows how that one ended.
  const isKnown = !isOpen(last) && (storeAvailable || last?.number === run.attempts);
  return isSpent && isKnown && !isMet ? ranOut('AttemptsExhausted', run, last) : undefined;
}

const unverifiable: Verdict = {
  phase: 'failed',
  reason: 'StoreUnavailable',
  message: 'The deadline passed while the database was unavailable, so nothing could be verified.',
};

function decidedBy({ number, summary }: Attempt): Pick<Verdict, 'message' | 'decidedBy'> {
  return { message: `Attempt ${number}: ${summary}`, decidedBy: number };
}

function ranOut(reason: 'DeadlineExceeded' | 'AttemptsExhausted', { policy, attempts }: Run, last?: Attempt): Verdict {
  const limit =
    reason === 'DeadlineExceeded' ? policy.timeout.value : `${attempts} attempt${attempts === 1 ? '' : 's'}`;
  const lastSeen = last ? ` Attempt ${last.number}: ${last.summary ?? 'no answer yet'}` : '';
  return { phase: 'timedOut', reason, message: `Not verified within ${limit}.${lastSeen}` };
}

function earliest(a: Date, b: Date | undefined): Date {
  return b && b < a ? b : a;
}

/** A Watcher's runs and attempts, and their conversion to and from database rows. */
import type { Policy } from '../api/wait.ts';
import type { Evidence, Outcome, RunPhase, WatcherSpec } from '../api/watcher.ts';
import type { Ref } from '../kube/objects.ts';
import type { WatcherAttempt, WatcherRun } from './generated/sqlite/client.ts';

export interface Run extends Ref {
  uid: string;
  run: number;
  phase: RunPhase;
  reason: string;
  message: string;
  /** Without `evidence`, which may change while the run lasts. */
  spec: WatcherSpec;
  specHash: string;
  rerun?: string;
  policy: Policy;
  evidence: Evidence;
  attempts: number;
  /** How many of `attempts` were extra. It has no column, and is counted on loading where it matters. */
  extraAttempts?: number;
  decidedBy?: number;
  startedAt: Date;
  deadline: Date;
  finishedAt?: Date;
  /** When the next run began, or the Watcher was deleted. */
  retiredAt?: Date;
}

export interface AttemptResult {
  outcome: Outcome;
  summary: string;
  /** With the outcome `failed`: the reason of the verdict. */
  reason?: string;
  code?: number;
  digest?: string;
  excerpt?: string;
  observed?: Record<string, unknown>;
}

/** An attempt is open until it has an outcome. Its probe may be in flight meanwhile. */
export interface Attempt extends Partial<AttemptResult> {
  uid: string;
  run: number;
  number: number;
  /** When the schedule called for an attempt. */
  dueAt: Date;
  startedAt: Date;
  finishedAt?: Date;
  /** How many scheduled attempts in a row were met, up to this one. */
  streak: number;
}

/** A change of the target causes an extra attempt, which starts before the next scheduled one is due. */
export function isExtra({ startedAt, dueAt }: Attempt): boolean {
  return startedAt < dueAt;
}

/** The attempts that count against `maxAttempts`. */
export function scheduledAttempts({ attempts, extraAttempts = 0 }: Run): number {
  return attempts - extraAttempts;
}

export function runRow({ extraAttempts: _extraAttempts, ...run }: Run): Omit<WatcherRun, 'id'> {
  return {
    ...run,
    spec: JSON.stringify(run.spec),
    policy: JSON.stringify(run.policy),
    evidence: JSON.stringify(run.evidence),
    runId: run.evidence.runId?.replaceAll('\0', '') ?? null,
    rerun: run.rerun === undefined ? null : JSON.stringify(run.rerun),
    decidedBy: run.decidedBy ?? null,
    finishedAt: run.finishedAt ?? null,
    retiredAt: run.retiredAt ?? null,
  };
}

export function runOf({ id: _id, runId: _runId, ...row }: WatcherRun): Run {
  return {
    ...withoutNulls(row),
    phase: row.phase as RunPhase,
    spec: JSON.parse(row.spec),
    policy: JSON.parse(row.policy),
    evidence: JSON.parse(row.evidence),
    rerun: row.rerun === null ? undefined : JSON.parse(row.rerun),
  };
}

export function attemptRow(attempt: Attempt): WatcherAttempt {
  return {
    ...attempt,
    finishedAt: attempt.finishedAt ?? null,
    outcome: attempt.outcome ?? null,
    reason: attempt.reason ?? null,
    summary: attempt.summary ?? null,
    code: attempt.code ?? null,
    digest: attempt.digest ?? null,
    excerpt: attempt.excerpt ?? null,
    observed: attempt.observed ? JSON.stringify(attempt.observed) : null,
  };
}

export function attemptOf(row: WatcherAttempt): Attempt {
  const outcome = (row.outcome ?? undefined) as Outcome | undefined;
  return { ...withoutNulls(row), outcome, observed: row.observed === null ? undefined : JSON.parse(row.observed) };
}

type WithoutNulls<T> = { [K in keyof T]: null extends T[K] ? NonNullable<T[K]> | undefined : T[K] };

function withoutNulls<T extends object>(row: T): WithoutNulls<T> {
  return Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)) as WithoutNulls<T>;
}

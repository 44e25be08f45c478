/** Writes runs into a status and reads them back, so that a new leader can go on without the database. Pure. */
import type { RunFields, UnrecordedRun, Watcher, WatcherStatus } from '../../../api/watcher.ts';
import { unrecorded } from '../../../runtime/conditions.ts';
import type { Run } from '../../../store/run-rows.ts';
import type { Progress, RunHistory } from '../../../store/watchers.ts';
import { wantedBy, type Wanted } from '../run/run.ts';

export interface StatusRuns extends RunHistory {
  status: WatcherStatus;
}

/** These keep a Watcher well below the 1.5 MiB that etcd allows an object. */
const maxUnrecordedRuns = 50;
const maxBacklogBytes = 256 * 1024;
const maxSpecBytes = 4096;

export function saysRecorded({ conditions }: WatcherStatus): boolean {
  return !conditions?.some(({ type }) => type === unrecorded.type);
}

export function isBacklogFull(runs: Run[]): boolean {
  return runs.length >= maxUnrecordedRuns || jsonBytes(runs.map(unrecordedRunOf)) >= maxBacklogBytes;
}

export function runFields(run: Run): RunFields {
  return {
    phase: run.phase,
    reason: run.reason,
    message: run.message,
    run: run.run,
    attempts: run.attempts,
    extraAttempts: run.policy.maxAttempts && run.extraAttempts,
    startedAt: run.startedAt.toISOString(),
    deadline: run.deadline.toISOString(),
    finishedAt: run.finishedAt?.toISOString(),
    decidedBy: run.decidedBy,
    policy: run.policy,
    specHash: run.specHash,
    observedRerun: run.rerun,
  };
}

export function unrecordedRunOf(run: Run): UnrecordedRun {
  const spec = { ...run.spec, evidence: run.evidence };
  const retiredAt = run.retiredAt!.toISOString();
  return { ...runFields(run), retiredAt, spec: jsonBytes(spec) <= maxSpecBytes ? spec : undefined };
}

/** Undefined if the status holds no run of this Watcher. */
export function runsInStatus(watcher: Watcher): StatusRuns | undefined {
  const { status } = watcher;
  if (!status.phase || !status.run || !status.policy || !status.specHash) return undefined;
  // A backup tool can put a status on a new object, about which that status proves nothing.
  if (!status.history?.includes(watcher.metadata.uid)) return undefined;
  const wanted = wantedBy(watcher);
  const earlier = (status.unrecordedRuns ?? []).map((fields) => {
    return { ...runOf(fields, wanted), retiredAt: new Date(fields.retiredAt) };
  });
  return { status, earlier, current: withLastAttempt(runOf(status as RunFields, wanted), status) };
}

function runOf(fields: RunFields & Pick<UnrecordedRun, 'spec'>, wanted: Wanted): Run {
  const isWanted = fields.specHash === wanted.specHash;
  const { evidence = {}, ...spec } = fields.spec ?? (isWanted ? { ...wanted.spec, evidence: wanted.evidence } : {});
  return {
    ...wanted,
    spec,
    evidence,
    specHash: fields.specHash,
    rerun: fields.observedRerun,
    run: fields.run,
    phase: fields.phase,
    reason: fields.reason,
    message: fields.message,
    policy: fields.policy,
    attempts: fields.attempts,
    extraAttempts: fields.extraAttempts,
    decidedBy: fields.decidedBy,
    startedAt: new Date(fields.startedAt),
    deadline: new Date(fields.deadline),
    finishedAt: fields.finishedAt === undefined ? undefined : new Date(fields.finishedAt),
  };
}

/** The streak is zero, so that an attempt known only from a status adds nothing towards `successThreshold`. */
function withLastAttempt(run: Run, { lastAttempt }: WatcherStatus): Progress {
  if (!lastAttempt) return { run };
  const { at, ...result } = lastAttempt;
  const times = { dueAt: new Date(at), startedAt: new Date(at), finishedAt: new Date(at) };
  return { run, last: { uid: run.uid, run: run.run, ...result, ...times, streak: 0 } };
}

function jsonBytes(value: object): number {
  return Buffer.byteLength(JSON.stringify(value));
}

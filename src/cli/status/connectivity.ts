/** Whether this machine can run commands in a workspace, judged from recent attempts. Pure. */
import type { DevContainerStatus } from '../../api/devcontainer.ts';

/** What each command records for the next one. */
export interface ConnectivityRecord {
  /** Consecutive attempts that failed. */
  failures: number;
  /** When an attempt last succeeded, in milliseconds since the epoch. */
  answeredAt?: number;
  /** Whether a command has fallen back to this machine since then. */
  local?: boolean;
}

export type AttemptOutcome = 'succeeded' | 'failed' | 'notRunning';

export type ConnectivityState = 'connected' | 'degraded' | 'disconnected' | 'local';

/** Within both limits, a workspace that stops answering is degraded rather than disconnected. */
const grace = { failures: 3, ms: 60_000 };

export function afterAttempt(record: ConnectivityRecord, outcome: AttemptOutcome, now: Date): ConnectivityRecord {
  if (outcome === 'succeeded') return { failures: 0, answeredAt: now.getTime() };
  return outcome === 'failed' ? { ...record, failures: record.failures + 1 } : { ...record, answeredAt: undefined };
}

/** `record` already includes the attempt that had this outcome. */
export function connectivityState(
  record: ConnectivityRecord,
  outcome: AttemptOutcome,
  status: DevContainerStatus | undefined,
  now: Date,
): ConnectivityState {
  if (outcome === 'succeeded') return status?.phase === 'degraded' ? 'degraded' : 'connected';
  if (record.local) return 'local';
  const isInGrace = record.failures < grace.failures && now.getTime() - (record.answeredAt ?? -Infinity) < grace.ms;
  return isInGrace ? 'degraded' : 'disconnected';
}

/** The time since the current pod finished starting, or since the oldest transition that the status still shows. */
export function uptimeSeconds({ phase, transitions = [] }: DevContainerStatus, now: Date): number | undefined {
  if (phase !== 'running' && phase !== 'degraded' && phase !== 'paused') return undefined;
  const start = transitions.findLast(({ from }) => from === 'starting') ?? transitions[0];
  return start && Math.max(Math.floor((now.getTime() - Date.parse(start.at)) / 1000), 0);
}

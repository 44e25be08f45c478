/** What the controller tells the monitor, and what the monitor answers. Pure. */
import type { Health } from '../../../api/health.ts';
import type { Metadata, Pod } from '../../../kube/objects.ts';
import { fingerprint } from '../../../text.ts';

export interface MonitorTarget {
  /** The DevContainer's metadata. */
  owner: Metadata;
  /** Unset when nothing is to be checked: the workspace is not up, or is paused, pausing or resuming. */
  pod?: Pod;
  health?: Health;
  idleTimeout?: string;
  /** The health check's consecutive failures according to the status. A new leader counts on from there. */
  recordedFailures?: number;
}

/** What the checks of a running workspace have found. */
export interface Readings {
  health?: { failures: number; problem?: string };
  isIdle?: boolean;
}

/**
 * Readings hold for one signature only. A pause and a resume each raise the generation, so no reading outlives them,
 * even if the reconcile that paused ended in an error. Undefined when there is nothing to check.
 */
export function signatureOf({ owner, pod, health, idleTimeout }: MonitorTarget): string | undefined {
  if (!pod || !(health ?? idleTimeout)) return undefined;
  return fingerprint([owner.generation, pod.metadata.uid, health, idleTimeout]);
}

/** How far a DevContainer is on its way to a desired state. Pure. */
import { devContainers, type DevContainer } from '../../api/devcontainer.ts';
import { isStatusCurrent } from '../../api/staleness.ts';

export type DesiredState = NonNullable<DevContainer['spec']['state']>;

/** `superseded`: somebody has since asked for another state. */
type Progress = 'pending' | 'reached' | 'failed' | 'superseded';

export function progressTo(desired: DesiredState, object: DevContainer): Progress {
  const { phase } = object.status;
  if ((object.spec.state ?? 'running') !== desired) return 'superseded';
  if (!isStatusCurrent(devContainers.kind, object)) return 'pending';
  // A degraded workspace is up, and its user has to get in to repair it.
  if (phase === desired || (phase === 'degraded' && desired === 'running')) return 'reached';
  return phase === 'failed' && desired !== 'stopped' ? 'failed' : 'pending';
}

/** Whether it was stopped for idleness, and nobody has asked for it to start or stop since. */
export function needsWaking(object: DevContainer): boolean {
  return (
    progressTo('running', object) === 'pending' &&
    isStatusCurrent(devContainers.kind, object) &&
    object.status.phase === 'stopped' &&
    object.status.reason === 'Idle'
  );
}

/** Where a DevContainer stands on its way to what was asked of it. Pure. */
import { devContainers, type DevContainer } from '../../api/devcontainer.ts';
import { isStatusCurrent } from '../../api/staleness.ts';

export type Goal = NonNullable<DevContainer['spec']['state']>;

/** `diverted`: somebody has since asked for another state. */
export function standing(object: DevContainer, goal: Goal): 'underWay' | 'reached' | 'failed' | 'diverted' {
  const { phase } = object.status;
  if ((object.spec.state ?? 'running') !== goal) return 'diverted';
  if (!isStatusCurrent(devContainers.kind, object)) return 'underWay';
  // A degraded workspace is up, and whoever is to mend it has to get in.
  if (phase === goal || (phase === 'degraded' && goal === 'running')) return 'reached';
  return phase === 'failed' && goal !== 'stopped' ? 'failed' : 'underWay';
}

/** It stopped by itself, and is meant to start again when somebody comes. */
export function isAsleep(object: DevContainer): boolean {
  return (
    standing(object, 'running') === 'underWay' &&
    isStatusCurrent(devContainers.kind, object) &&
    object.status.phase === 'stopped' &&
    object.status.reason === 'Idle'
  );
}

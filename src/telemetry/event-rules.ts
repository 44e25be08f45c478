/** Which changes a person should notice. A normal start, a stop, a pause and a success are none of them. Pure. */
import type { Phase, Transition } from '../api/lifecycle.ts';
import type { Cause } from '../runtime/conditions.ts';
import type { Run } from '../store/run-rows.ts';

export interface EventContent extends Cause {
  type: 'Normal' | 'Warning';
}

const withPod: (Phase | undefined)[] = ['starting', 'running', 'degraded', 'paused'];
const askedFor = ['RestartRequested', 'SpecChanged'];

export function eventForTransition({ from, to, reason, message: detail }: Transition): EventContent | undefined {
  const message = `${reason}: ${detail}`;
  if (to === 'failed') return { type: 'Warning', reason: 'Failed', message };
  if (to === 'degraded') return { type: 'Warning', reason: 'Degraded', message };
  if (to !== 'starting' || !withPod.includes(from)) return undefined;
  return { type: askedFor.includes(reason) ? 'Normal' : 'Warning', reason: 'Restarted', message };
}

/** A run is cancelled only by its owner's own edit or deletion, so that is no news. */
export function eventForVerdict({ run, phase, reason, message }: Run): EventContent | undefined {
  if (phase !== 'failed' && phase !== 'timedOut') return undefined;
  const word = phase === 'failed' ? 'Failed' : 'TimedOut';
  return { type: 'Warning', reason: word, message: `${reason} in run ${run}: ${message}` };
}

import type { Condition } from '../api/conditions.ts';

/** The reason and the message of a status or a condition. */
export interface Cause {
  reason: string;
  message: string;
}

/** Longer messages are cut to this many characters. */
export const maxMessageLength = 2000;

export interface ConditionState extends Cause {
  type: string;
  holds: boolean;
}

/** Builds conditions. One whose status is unchanged keeps its time, so a converged status stays the same. */
export function conditionsOf(
  states: ConditionState[],
  before: Condition[] = [],
  generation: number,
  now: Date,
): Condition[] {
  return states.map(({ type, holds, reason, message }) => {
    const status = holds ? 'True' : 'False';
    const unchanged = before.find((condition) => condition.type === type && condition.status === status);
    const lastTransitionTime = unchanged?.lastTransitionTime ?? now.toISOString();
    return { type, status, reason, message, observedGeneration: generation, lastTransitionTime };
  });
}

export const unrecorded: ConditionState = {
  type: 'Recorded',
  holds: false,
  reason: 'StoreUnavailable',
  message: 'The database is not answering. History waits here and is written when it returns.',
};

import type { Condition } from '../api/conditions.ts';

/** Why something is as it is: a word for programs and a sentence for people. */
export interface Cause {
  reason: string;
  message: string;
}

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

/** The end of one DevContainer's history: a few recorded transitions, then those that wait for the database. Pure. */
import { historyGap, isLegal, shownTransitions, type Phase, type Transition } from '../../../api/lifecycle.ts';
import type { Cause } from '../../../runtime/conditions.ts';
import { transitionId } from '../../../store/extend-history.ts';
import { clip } from '../../../text.ts';

export const maxUnrecorded = 100;
export const maxMessageLength = 2000;

export function extendTrail(
  uid: string,
  trail: Transition[],
  to: Phase,
  { reason, message }: Cause,
  now: Date,
): Transition[] {
  const last = trail.at(-1);
  if (!isLegal(last?.to, to)) throw new Error(`a DevContainer cannot go from ${last?.to} to ${to}`);
  const id = transitionId(uid, last?.id, to, reason);
  const next = { id, from: last?.to, to, reason, message: clip(message, maxMessageLength), at: now.toISOString() };
  const recorded = trail.filter(({ seq }) => seq !== undefined);
  const waiting = [...trail.slice(recorded.length), next];
  return [...recorded.slice(-shownTransitions), ...(waiting.length > maxUnrecorded ? mergeOldest(waiting) : waiting)];
}

/** Makes room by letting one gap stand for the two oldest transitions. `discovered` always stays. */
function mergeOldest(waiting: Transition[]): Transition[] {
  const index = waiting[0]!.from === undefined ? 1 : 0;
  const message = `More than ${maxUnrecorded} transitions waited for the database, and the oldest were dropped.`;
  return waiting.toSpliced(index, 2, {
    ...waiting[index + 1]!,
    from: waiting[index]!.from,
    reason: historyGap,
    message,
  });
}

/** Ids follow from the UID, so a status that a backup tool has put on a new object can be told from its own. */
export function isTrailOf(uid: string, trail: Transition[]): boolean {
  return trail.some(({ id, to, reason }, index) => id === transitionId(uid, trail[index - 1]?.id, to, reason));
}

export function isRecorded(trail: Transition[]): boolean {
  return trail.every(({ seq }) => seq !== undefined);
}

/** The transition that says why it is in its phase. A gap that leaves the phase as it was does not. */
export function lastChange(trail: Transition[]): Transition | undefined {
  return trail.findLast(({ from, to, reason }) => reason !== historyGap || from !== to) ?? trail.at(-1);
}

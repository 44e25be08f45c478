/** Joins the transitions that a controller offers to those that the database has. Pure. */
import { discovery, historyGap, type Phase, type Transition } from '../api/lifecycle.ts';
import { fingerprint } from '../text.ts';

/** The last recorded transition of a DevContainer. */
export interface Head {
  id: string;
  seq: number;
  phase: Phase;
}

/**
 * A transition's id is derived from its place in the history. So when a write is repeated, or a new leader makes the
 * same transition again, the database recognizes it.
 */
export function transitionId(uid: string, previousId: string | undefined, to: Phase, reason: string): string {
  return fingerprint([uid, previousId, to, reason]);
}

export interface Offer {
  uid: string;
  createdAt: string;
  /** Consecutive transitions, oldest first. Those with a `seq` were once acknowledged by a database. */
  transitions: Transition[];
}

/** The rows to append, numbered from the head. `known` holds the ids of the offered transitions that are stored. */
export function extendHistory(offer: Offer, head: Head | undefined, known: Set<string>, now: Date): Transition[] {
  const { uid, createdAt, transitions: offered } = offer;
  const lastKnown = offered.findLastIndex(({ id }) => known.has(id));
  const fresh = offered.slice(lastKnown + 1);
  const added: Transition[] = [];
  const append = (step: Omit<Transition, 'id' | 'from'> & { id?: string }): void => {
    const id = step.id ?? transitionId(uid, head?.id, step.to, step.reason);
    const seq = (head?.seq ?? 0) + 1;
    added.push({ ...step, id, seq, from: head?.phase });
    head = { id, seq, phase: step.to };
  };
  const gap = (to: Phase, message: string): void => append({ to, reason: historyGap, message, at: now.toISOString() });

  const [first] = fresh;
  if (!first) {
    const shown = offered.at(-1)?.to;
    if (shown && shown !== 'deleted' && head?.phase === 'deleted')
      gap(shown, 'It exists again: the cluster was restored.');
    return added;
  }
  if (first.from !== undefined && !head) {
    append({ ...discovery, at: createdAt });
  }
  const isDisconnected = first.from !== undefined && (lastKnown < 0 || head?.phase !== first.from);
  // A deletion may follow any phase, and an offer that begins with a gap needs no second one.
  const needsGap = isDisconnected && first.reason !== historyGap && !(first.to === 'deleted' && lastKnown >= 0);
  if (needsGap) gap(first.from!, 'The database and the cluster disagreed; what happened here is not known.');
  for (const step of fresh) if (step.to !== 'deleted' || head?.phase !== 'deleted') append(step);
  if (!needsGap && head?.phase !== 'deleted' && fresh.some(({ seq }) => seq !== undefined)) {
    gap(head!.phase, 'The database had lost the transitions before this one; they were restored from the status.');
  }
  return added;
}

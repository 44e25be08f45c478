/**
 * Who holds one of a namespace's `maxRunning` places, and who waits for one. Each leader rebuilds it from the phases
 * and tickets that were recorded. Nothing here awaits, so no two DevContainers can be given the same place.
 */
import type { Phase } from '../../api/lifecycle.ts';
import { keyOf, type Ref } from '../../kube/objects.ts';

const holdingPhases: (Phase | undefined)[] = ['starting', 'running', 'degraded', 'paused', 'stopping'];

const renumberEveryMs = 500;

export interface QueueStanding {
  mayStart: boolean;
  /** Its position in the queue, from 1. For a newcomer, the position that it would get. */
  position: number;
  /** The ticket that a newcomer gets. */
  nextTicket: number;
}

type Applicant = Ref & { uid: string };

interface Namespace {
  holders: Set<string>;
  /** In the order of their tickets. */
  waiting: { uid: string; key: string; ticket: number }[];
  isWaiting: Set<string>;
  renumbering?: NodeJS.Timeout;
}

export class AdmissionQueue {
  readonly #namespaces = new Map<string, Namespace>();
  readonly #wake: (key: string) => void;

  /** `wake` is called with the key of each DevContainer whose standing may have changed. */
  constructor(wake: (key: string) => void) {
    this.#wake = wake;
  }

  /** Takes a place, or joins the queue, as the phase says. It releases nothing. */
  join(applicant: Applicant, phase: Phase | undefined, ticket = 0): void {
    const { holders, waiting, isWaiting } = this.#of(applicant.namespace);
    const { uid } = applicant;
    if (holdingPhases.includes(phase)) {
      holders.add(uid);
      this.#stopWaiting(applicant);
    } else if (phase === 'queued' && !isWaiting.has(uid)) {
      isWaiting.add(uid);
      waiting.splice(waiting.findLastIndex((it) => it.ticket <= ticket) + 1, 0, { uid, key: keyOf(applicant), ticket });
    }
  }

  /** Releases what the phase no longer needs. Call it after the status is written, so that nobody sees too many running. */
  leave(applicant: Applicant, phase: Phase | undefined): void {
    const { holders, waiting } = this.#of(applicant.namespace);
    if (!holdingPhases.includes(phase) && holders.delete(applicant.uid) && waiting.length > 0)
      this.#onAdvance(applicant.namespace);
    if (phase !== 'queued') this.#stopWaiting(applicant);
    if (holders.size + waiting.length === 0) this.#namespaces.delete(applicant.namespace);
  }

  standing({ namespace, uid }: Applicant, maxRunning = Number.POSITIVE_INFINITY): QueueStanding {
    const { holders, waiting, isWaiting } = this.#of(namespace);
    const ahead = isWaiting.has(uid) ? waiting.findIndex((it) => it.uid === uid) : waiting.length;
    const free = maxRunning - holders.size + Number(holders.has(uid));
    return { mayStart: ahead < free, position: ahead + 1, nextTicket: (waiting.at(-1)?.ticket ?? 0) + 1 };
  }

  /** The head of the queue is woken at once. The others have only a new position to show, so their wake-ups are batched. */
  #onAdvance(namespace: string): void {
    const state = this.#of(namespace);
    if (state.waiting[0]) this.#wake(state.waiting[0].key);
    state.renumbering ??= setTimeout(() => {
      state.renumbering = undefined;
      for (const { key } of state.waiting) this.#wake(key);
    }, renumberEveryMs).unref();
  }

  #stopWaiting({ namespace, uid }: Applicant): void {
    const { waiting, isWaiting } = this.#of(namespace);
    if (!isWaiting.delete(uid)) return;
    waiting.splice(
      waiting.findIndex((it) => it.uid === uid),
      1,
    );
    this.#onAdvance(namespace);
  }

  #of(namespace: string): Namespace {
    if (!this.#namespaces.has(namespace))
      this.#namespaces.set(namespace, { holders: new Set(), waiting: [], isWaiting: new Set() });
    return this.#namespaces.get(namespace)!;
  }
}

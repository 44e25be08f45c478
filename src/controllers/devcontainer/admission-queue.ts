/**
 * Who holds one of a namespace's `maxRunning` places, and who waits for one. It is made anew each term, from the phases
 * and tickets that were recorded. Nothing here awaits, so no two DevContainers can be given the same place.
 */
import type { Phase } from '../../api/lifecycle.ts';
import { keyOf, type Ref } from '../../kube/objects.ts';

const holding: (Phase | undefined)[] = ['starting', 'running', 'degraded', 'paused', 'stopping'];

const tellEveryMs = 500;

export interface Standing {
  mayStart: boolean;
  /** Its place among those that wait, from 1. For a newcomer, the place that it would get. */
  position: number;
  /** The ticket that a newcomer gets. */
  nextTicket: number;
}

type Member = Ref & { uid: string };

interface Namespace {
  holders: Set<string>;
  /** By ticket. */
  waiting: { uid: string; key: string; ticket: number }[];
  isWaiting: Set<string>;
  telling?: NodeJS.Timeout;
}

export class AdmissionQueue {
  readonly #namespaces = new Map<string, Namespace>();
  readonly #wake: (key: string) => void;

  /** `wake` is told of those whose standing may have changed. */
  constructor(wake: (key: string) => void) {
    this.#wake = wake;
  }

  /** Takes a place, or joins the line, as the phase says. It gives nothing up. */
  join(member: Member, phase: Phase | undefined, ticket = 0): void {
    const { holders, waiting, isWaiting } = this.#of(member.namespace);
    const { uid } = member;
    if (holding.includes(phase)) {
      holders.add(uid);
      this.#stopWaiting(member);
    } else if (phase === 'queued' && !isWaiting.has(uid)) {
      isWaiting.add(uid);
      waiting.splice(waiting.findLastIndex((it) => it.ticket <= ticket) + 1, 0, { uid, key: keyOf(member), ticket });
    }
  }

  /** Gives up what the phase no longer needs. Call it once the phase is shown, so that nobody ever sees too many. */
  settle(member: Member, phase: Phase | undefined): void {
    const { holders, waiting } = this.#of(member.namespace);
    if (!holding.includes(phase) && holders.delete(member.uid) && waiting.length > 0) this.#onAdvance(member.namespace);
    if (phase !== 'queued') this.#stopWaiting(member);
    if (holders.size + waiting.length === 0) this.#namespaces.delete(member.namespace);
  }

  standing({ namespace, uid }: Member, maxRunning = Number.POSITIVE_INFINITY): Standing {
    const { holders, waiting, isWaiting } = this.#of(namespace);
    const ahead = isWaiting.has(uid) ? waiting.findIndex((it) => it.uid === uid) : waiting.length;
    const free = maxRunning - holders.size + Number(holders.has(uid));
    return { mayStart: ahead < free, position: ahead + 1, nextTicket: (waiting.at(-1)?.ticket ?? 0) + 1 };
  }

  /** The first in line hears at once. The others have only a new number to show, and hear of many moves together. */
  #onAdvance(namespace: string): void {
    const state = this.#of(namespace);
    if (state.waiting[0]) this.#wake(state.waiting[0].key);
    state.telling ??= setTimeout(() => {
      state.telling = undefined;
      for (const { key } of state.waiting) this.#wake(key);
    }, tellEveryMs).unref();
  }

  #stopWaiting({ namespace, uid }: Member): void {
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

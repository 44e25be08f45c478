/**
 * What only the operator knows: its health, and more history than a status shows.
 * Nobody waits for it. A reader gets the last answer, and causes a request if that is out of date.
 */
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { messageOf } from '../errors.ts';
import type { Metadata } from '../kube/objects.ts';
import type { List } from '../server/answers.ts';
import type { Report } from '../server/health.ts';

export interface Operator {
  json<T>(path: string, signal?: AbortSignal): Promise<T>;
}

/** Has neither field until the first request has ended. */
export interface Answer<T> {
  value?: T;
  problem?: string;
}

interface Slot {
  answer: Answer<unknown>;
  version?: string;
  isAsking?: boolean;
}

const askAgainMs = 2000;
const answerWithinMs = 5000;

export class OperatorFeed {
  readonly #find: () => Promise<Operator>;
  readonly #slots = new LRUCache<string, Slot>({ max: 1000 });
  readonly #inTurn = pLimit(4);
  #operator?: Operator;

  constructor(find: () => Promise<Operator>) {
    this.#find = find;
  }

  health(): Answer<Report> {
    return this.#read('/health', round(), (ask) => ask());
  }

  /** The end of an object's history. It is asked for again when the object changes, and regularly after a failure. */
  tail<T>({ namespace, name, uid, resourceVersion }: Metadata, list: string, query: object): Answer<List<T>> {
    const search = new URLSearchParams({ uid, ...query }).toString();
    const path = `/api/v1/namespaces/${namespace}/${list.replace('{name}', name)}?${search}`;
    return this.#read(path, this.#slots.peek(path)?.answer.problem ? round() : resourceVersion, this.#inTurn);
  }

  #read<T>(path: string, version: string, schedule: (ask: () => Promise<void>) => Promise<void>): Answer<T> {
    const slot = this.#slots.get(path) ?? { answer: {} };
    this.#slots.set(path, slot);
    if (slot.version !== version && !slot.isAsking) {
      Object.assign(slot, { version, isAsking: true });
      void schedule(async () => void Object.assign(slot, { answer: await this.#ask(path), isAsking: false }));
    }
    return slot.answer as Answer<T>;
  }

  async #ask(path: string): Promise<Answer<unknown>> {
    try {
      this.#operator ??= await this.#find();
      return { value: await this.#operator.json(path, AbortSignal.timeout(answerWithinMs)) };
    } catch (error) {
      return { problem: messageOf(error) };
    }
  }
}

/** A version that changes as often as it is worth asking again. */
function round(): string {
  return `round ${Math.floor(performance.now() / askAgainMs)}`;
}

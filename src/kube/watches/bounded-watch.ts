/**
 * Caches the objects of one name or selector in one namespace, within a memory budget.
 * When the objects do not fit, the watch drops them all and stops. Its readers get that error until a retry succeeds.
 */
import type { Logger } from 'pino';
import { backoff, withJitter } from '../../backoff.ts';
import { messageOf } from '../../errors.ts';
import type { FairSemaphore } from '../../runtime/fair-semaphore.ts';
import { sleepUnlessAborted } from '../../timers.ts';
import type { KubeClient, Listing, Selection } from '../client.ts';
import type { Kind, KubeObject } from '../objects.ts';
import { Reflector, type Sink } from '../reflector.ts';
import { SingleFlight } from '../single-flight.ts';
import { sizeOf, type Account, type MemoryBudget } from './memory-budget.ts';
import { listInPages } from './paged-list.ts';

const maxObjects = 1000;
/** What an open watch is charged for its connection. */
const connectionBytes = 64 * 1024;

export interface WatchTarget<T> {
  kind: Kind;
  selection: Selection & { namespace: string };
  /** Returns the part of an object that is kept. */
  trim(object: KubeObject): T;
}

export interface WatchTools {
  client: KubeClient;
  log: Logger;
  budget: MemoryBudget;
  /** Limits how many lists run at once. */
  listSlots: FairSemaphore;
}

export interface WatchListener<T> {
  /** An object was added or changed. */
  put(object: T): void;
  /** An object was deleted, or no longer matches. */
  removed(name: string): void;
  /** The watch has dropped its objects, or has room for them again. */
  capacityChanged(): void;
}

export class BoundedWatch<T extends KubeObject> {
  readonly listeners = new Set<WatchListener<T>>();
  readonly #target: WatchTarget<T>;
  readonly #tools: WatchTools;
  readonly #objects = new Map<string, T>();
  readonly #lists = new SingleFlight<Listing<T>>();
  #account!: Account;
  #isListed = false;
  #isInterrupted = false;

  constructor(target: WatchTarget<T>, tools: WatchTools, until: AbortSignal) {
    this.#target = target;
    this.#tools = tools;
    void this.#run(until);
  }

  /** The cached objects, or undefined while the cache cannot be trusted. */
  cached(): T[] | undefined {
    return this.#isListed && !this.#isInterrupted ? [...this.#objects.values()] : undefined;
  }

  /** Lists from the API server. Callers share a list, but never one that began before they asked. */
  readLive(): Promise<Listing<T>> {
    const list = (): Promise<Listing<T>> => this.#list(this.#account);
    return this.#lists.run('', () => this.#tools.listSlots.run(this.#target.selection.namespace, list));
  }

  async #run(until: AbortSignal): Promise<void> {
    const { kind, selection } = this.#target;
    for (let evictions = 0; !until.aborted;) {
      const account = (this.#account = this.#tools.budget.open(selection.namespace, until));
      const drop = (): void => {
        this.#objects.clear();
        this.#isListed = false;
        for (const listener of this.listeners) listener.capacityChanged();
      };
      account.signal.addEventListener('abort', drop);
      account.charge(connectionBytes);
      await new Reflector(this.#tools.client, kind, selection, this.#sink(account, evictions > 0)).run(account.signal);
      await sleepUnlessAborted(withJitter(backoff(++evictions, 2000, 60_000)), until);
    }
  }

  /** Whatever is still buffered when the account is closed is ignored. */
  #sink(account: Account, wasEvicted: boolean): Sink<KubeObject> {
    return {
      list: () => this.readLive(),
      listed: (items) => {
        if (account.signal.aborted) return;
        const names = new Set(items.map(({ metadata }) => metadata.name));
        for (const name of this.#objects.keys()) if (!names.has(name)) this.#remove(name, account);
        for (const object of items) this.#put(object as T, account);
        this.#isListed = !account.signal.aborted;
        if (wasEvicted) for (const listener of this.listeners) listener.capacityChanged();
      },
      put: (object) => this.#put(this.#target.trim(object), account),
      removed: ({ metadata }) => this.#remove(metadata.name, account),
      health: (error) => this.#logHealth(error),
    };
  }

  async #list(account: Account): Promise<Listing<T>> {
    const { kind, selection } = this.#target;
    const items: T[] = [];
    let charged = 0;
    const take = (object: KubeObject): void => {
      // An object that is cached at this version is shared, so only the others take more memory.
      const cached = this.#objects.get(object.metadata.name);
      const kept =
        cached?.metadata.resourceVersion === object.metadata.resourceVersion ? cached : this.#target.trim(object);
      const bytes = kept === cached ? 0 : sizeOf(kept);
      items.push(kept);
      charged += bytes;
      charge(account, bytes, items.length);
      account.signal.throwIfAborted();
    };
    try {
      return { items, resourceVersion: await listInPages(this.#tools.client, kind, selection, account.signal, take) };
    } finally {
      account.charge(-charged);
    }
  }

  #put(object: T, account: Account): void {
    const previous = this.#objects.get(object.metadata.name);
    if (account.signal.aborted || previous === object) return;
    this.#objects.set(object.metadata.name, object);
    charge(account, sizeOf(object) - (previous ? sizeOf(previous) : 0), this.#objects.size);
    for (const listener of this.listeners) listener.put(object);
  }

  #remove(name: string, account: Account): void {
    const previous = this.#objects.get(name);
    if (!previous) return;
    this.#objects.delete(name);
    account.charge(-sizeOf(previous));
    for (const listener of this.listeners) listener.removed(name);
  }

  #logHealth(error: unknown): void {
    if (this.#isInterrupted === (error !== undefined)) return;
    this.#isInterrupted = error !== undefined;
    const { log } = this.#tools;
    const fields = { kind: this.#target.kind.kind, ...this.#target.selection };
    if (this.#isInterrupted) log.warn({ ...fields, error: messageOf(error) }, 'watch interrupted; retrying');
    else log.info(fields, 'watching again');
  }
}

function charge(account: Account, bytes: number, objectCount: number): void {
  if (objectCount > maxObjects)
    account.close(new Error(`the selector matches more than ${maxObjects} objects: narrow it`));
  account.charge(bytes);
}

/**
 * A cache of one kind of object, kept up to date by a watch that is retried for ever.
 * It may lag, but what this process wrote or read can be added at once, and is not undone by an older event.
 */
import type { Logger } from 'pino';
import { messageOf } from '../errors.ts';
import type { KubeClient, Selection } from './client.ts';
import { IndexedMap } from './indexed-map.ts';
import { keyOf, type Kind, type KubeObject, type Ref } from './objects.ts';
import { Reflector } from './reflector.ts';
import { SingleFlight } from './single-flight.ts';

export interface InformerOptions<T> extends Omit<Selection, 'namespace'> {
  /** Every namespace when unset. */
  namespaces?: string[];
  log: Logger;
  /** Removes the parts of an object that are large and never read. */
  trim?: (object: T) => void;
}

/** Gets the object as it now is, or last was, and what the cache held before. */
export type Listener<T> = (object: T, previous: T | undefined) => void;

type WatchEventListener<T> = (object: T, previous: T | undefined, isDeleted: boolean) => void;

export class Informer<T extends KubeObject> {
  readonly kind: Kind<T>;
  /** Resolves once every namespace has been listed. */
  readonly synced: Promise<unknown>;
  readonly #client: KubeClient;
  readonly #log: Logger;
  readonly #trim: InformerOptions<T>['trim'];
  readonly #objects = new IndexedMap<T>();
  readonly #listeners = new Set<Listener<T>>();
  readonly #eventListeners = new Set<WatchEventListener<T>>();
  readonly #reflectors = new Map<string | undefined, Reflector<T>>();
  readonly #interrupted = new Set<string | undefined>();
  readonly #unlisted = new Set<string | undefined>();
  readonly #refreshes = new SingleFlight();

  constructor(client: KubeClient, kind: Kind<T>, { namespaces, log, trim, ...selectors }: InformerOptions<T>) {
    this.kind = kind;
    this.#client = client;
    this.#log = log;
    this.#trim = trim;
    this.synced = Promise.all(
      (namespaces ?? [undefined]).map((namespace) => this.#addReflector({ namespace, ...selectors })),
    );
  }

  /** Whether everything is listed and every watch is open. */
  get current(): boolean {
    return this.#interrupted.size === 0 && this.#unlisted.size === 0;
  }

  start(signal: AbortSignal): void {
    for (const reflector of this.#reflectors.values()) void reflector.run(signal);
  }

  get(ref: Ref): T | undefined {
    return this.#objects.get(keyOf(ref));
  }

  list(): T[] {
    return [...this.#objects.values()];
  }

  /** The objects of a namespace that have this label, with this value if one is given. */
  labelled(namespace: string, label: string, value?: string): T[] {
    return this.#objects.labelled(namespace, label, value);
  }

  covers(namespace: string): boolean {
    return this.#reflectors.has(undefined) || this.#reflectors.has(namespace);
  }

  onChange(listener: Listener<T>, until: AbortSignal): void {
    this.#listeners.add(listener);
    until.addEventListener('abort', () => this.#listeners.delete(listener), { once: true });
  }

  /** Hears the watch's own events, before the cache does. Unlike `onChange`, it hears nothing that a list reveals. */
  onWatchEvent(listener: WatchEventListener<T>): void {
    this.#eventListeners.add(listener);
  }

  /** Stores the API server's answer to a write, so that the next read sees it. The watch notifies listeners later. */
  remember(object: T): void {
    const reflector = this.#reflectors.get(undefined) ?? this.#reflectors.get(object.metadata.namespace);
    // If the watch is already past this version, it may also have seen the object's deletion. While a list is
    // pending there is no version, and that list will correct whatever is stored now.
    if (!(Number(object.metadata.resourceVersion) <= Number(reflector?.resourceVersion))) this.#store(object);
  }

  /** Reads from the API server, for when acting on a stale copy would do harm. */
  readLive(ref: Ref): Promise<T | undefined> {
    return this.#client.get(this.kind, ref);
  }

  /**
   * Brings one object up to date from the API server, for when a change made a moment ago must not be missed.
   * Callers share a request, but never one that was sent before they asked.
   */
  refresh(ref: Ref): Promise<void> {
    return this.#refreshes.run(keyOf(ref), async () => {
      const cached = this.get(ref);
      const live = await this.readLive(ref);
      if (live) this.remember(live);
      else if (cached && this.get(ref) === cached) this.#remove(cached);
    });
  }

  #addReflector(selection: Selection): Promise<void> {
    const { namespace } = selection;
    const { promise, resolve } = Promise.withResolvers<void>();
    const reflector = new Reflector<T>(this.#client, this.kind, selection, {
      list: (signal) => this.#client.list(this.kind, selection, signal, (object) => this.#shrink(object)),
      listed: (items) => {
        this.#unlisted.delete(namespace);
        this.#replace(namespace, items);
        resolve();
      },
      put: (object) => {
        for (const listener of this.#eventListeners) listener(object, this.get(object.metadata), false);
        this.#notify(object, this.#store(object));
      },
      removed: (object) => {
        for (const listener of this.#eventListeners) listener(object, this.get(object.metadata), true);
        this.#remove(object);
      },
      health: (error) => this.#logHealth(namespace, error),
    });
    this.#reflectors.set(namespace, reflector);
    this.#unlisted.add(namespace);
    return promise;
  }

  #replace(namespace: string | undefined, items: T[]): void {
    const before = new Map(
      this.#objects.entries().filter(([, it]) => !namespace || it.metadata.namespace === namespace),
    );
    for (const key of before.keys()) this.#objects.delete(key);
    for (const object of items) this.#store(object);
    for (const [key, object] of before) if (!this.#objects.has(key)) this.#notify(object, object);
    for (const object of items) {
      const previous = before.get(keyOf(object.metadata));
      if (previous?.metadata.resourceVersion !== object.metadata.resourceVersion) this.#notify(object, previous);
    }
  }

  #store(object: T): T | undefined {
    const previous = this.get(object.metadata);
    this.#shrink(object);
    if (!isNewer(previous, object)) this.#objects.set(keyOf(object.metadata), object);
    return previous;
  }

  #shrink(object: T): void {
    object.metadata.managedFields = undefined;
    this.#trim?.(object);
  }

  #remove(object: T): void {
    const previous = this.get(object.metadata);
    if (!isNewer(previous, object)) this.#objects.delete(keyOf(object.metadata));
    this.#notify(object, previous);
  }

  #notify(object: T, previous: T | undefined): void {
    for (const listener of this.#listeners) listener(object, previous);
  }

  #logHealth(namespace: string | undefined, error: unknown): void {
    const fields = { kind: this.kind.kind, namespace };
    if (error === undefined) {
      if (this.#interrupted.delete(namespace)) this.#log.info(fields, 'watching again');
    } else if (!this.#interrupted.has(namespace)) {
      this.#interrupted.add(namespace);
      this.#log.warn({ ...fields, error: messageOf(error) }, 'watch interrupted; retrying');
    }
  }
}

function isNewer(a: KubeObject | undefined, b: KubeObject): boolean {
  return Number(a?.metadata.resourceVersion) > Number(b.metadata.resourceVersion);
}

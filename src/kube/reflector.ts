/**
 * Lists a collection, then watches it from the list's version, until it is stopped.
 * A watch that ends normally resumes from the last version seen. After any failure the collection is listed again:
 * etcd may have been restored meanwhile, and a server accepts a version from the future and then sends nothing.
 */
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type { V1Status } from '@kubernetes/client-node';
import { backoff, withJitter } from '../backoff.ts';
import { sleepUnlessAborted } from '../timers.ts';
import type { KubeClient, Listing, Selection } from './client.ts';
import { pathOf, type Kind, type KubeObject } from './objects.ts';
import { ApiError, hasCode } from './transport.ts';

export interface Sink<T> {
  /** Replaces the client's own list, for a sink that must control how much is held at once. */
  list?(signal: AbortSignal): Promise<Listing<T>>;
  listed(items: T[]): void;
  put(object: T): void;
  removed(object: T): void;
  /** Called with the error when a list or watch fails, and without one when a watch has opened. */
  health(error?: unknown): void;
}

type WatchEvent<T> =
  { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: T } | { type: 'ERROR'; object: V1Status };

/** The server is asked to end each watch after about this long, so one that outlasts it has gone silent. */
const watchSeconds = 30;
const silenceMs = 5000;

/** The events in the body of a watch. The connection is closed when the caller stops reading. */
export async function* watchEvents<T>(input: Readable): AsyncGenerator<WatchEvent<T>> {
  const lines = createInterface({ input });
  try {
    for await (const line of lines) yield JSON.parse(line) as WatchEvent<T>;
  } finally {
    // Destroying an unfinished body is an error, which `lines` would emit again with nobody listening.
    lines.close();
    input.on('error', () => {}).destroy();
  }
}

export class Reflector<T extends KubeObject> {
  /** Everything up to this version has reached the sink. Unset while a list is needed. */
  resourceVersion?: string;
  readonly #client: KubeClient;
  readonly #kind: Kind<T>;
  readonly #selection: Selection;
  readonly #sink: Sink<T>;

  constructor(client: KubeClient, kind: Kind<T>, selection: Selection, sink: Sink<T>) {
    this.#client = client;
    this.#kind = kind;
    this.#selection = selection;
    this.#sink = sink;
  }

  async run(signal: AbortSignal): Promise<void> {
    let quickEnds = 0;
    while (!signal.aborted) {
      const began = performance.now();
      try {
        if (this.resourceVersion === undefined) await this.#list(signal);
        await this.#watch(signal);
      } catch (error) {
        if (!hasCode(error, 429)) this.resourceVersion = undefined;
        if (!signal.aborted) this.#sink.health(error);
      }
      quickEnds = performance.now() - began < 1000 ? quickEnds + 1 : 0;
      if (quickEnds > 0) await sleepUnlessAborted(withJitter(backoff(quickEnds, 100, 5000)), signal);
    }
  }

  async #list(signal: AbortSignal): Promise<void> {
    const { items, resourceVersion } = await (this.#sink.list?.(signal) ??
      this.#client.list(this.#kind, this.#selection, signal));
    this.resourceVersion = resourceVersion;
    this.#sink.listed(items);
  }

  async #watch(signal: AbortSignal): Promise<void> {
    const { namespace, ...selectors } = this.#selection;
    const { resourceVersion } = this;
    const timeoutSeconds = Math.round(watchSeconds * (1 + Math.random() / 2));
    const input = await this.#client.open({
      path: pathOf(this.#kind, { namespace }),
      query: { ...selectors, watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds },
      timeoutMs: timeoutSeconds * 1000 + silenceMs,
      signal,
    });
    this.#sink.health();
    for await (const event of watchEvents<T>(input)) this.#apply(event);
  }

  #apply({ type, object }: WatchEvent<T>): void {
    if (type === 'ERROR') throw new ApiError(object.code ?? 500, object.message ?? 'the watch failed');
    this.resourceVersion = object.metadata.resourceVersion;
    if (type === 'DELETED') this.#sink.removed(object);
    else if (type !== 'BOOKMARK') this.#sink.put(object);
  }
}

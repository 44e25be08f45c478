/** Watches of kinds that are named at run time. Readers of the same objects share a watch, which ends with the last. */
import type { V1APIResource, V1APIResourceList } from '@kubernetes/client-node';
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { FairSemaphore } from '../../runtime/fair-semaphore.ts';
import { ignoreNotFound, type KubeClient } from '../client.ts';
import { groupPath, pathOf, type Kind, type KubeObject } from '../objects.ts';
import { BoundedWatch, type WatchListener, type WatchTarget, type WatchTools } from './bounded-watch.ts';
import { MemoryBudget, type MemoryLimits } from './memory-budget.ts';

export interface ServedKind extends Kind {
  namespaced: boolean;
  hasStatus: boolean;
}

const defaultLimits: MemoryLimits = { perNamespace: 64 * 1024 * 1024, total: 256 * 1024 * 1024 };

export class SharedWatches {
  readonly budget: MemoryBudget;
  readonly #tools: WatchTools;
  readonly #watches = new Map<string, { watch: BoundedWatch<KubeObject>; stop: AbortController }>();
  readonly #resourcesByVersion: LRUCache<string, V1APIResource[]>;

  constructor(client: KubeClient, log: Logger, limits = defaultLimits) {
    this.budget = new MemoryBudget(limits);
    // Each running list holds one page that the budget does not count.
    const listSlots = new FairSemaphore({ total: 8, perGroup: 4 });
    this.#tools = { client, log, budget: this.budget, listSlots };
    const fetchMethod = async (apiVersion: string): Promise<V1APIResource[]> =>
      (await client.json<V1APIResourceList>({ path: groupPath(apiVersion) }).catch(ignoreNotFound))?.resources ?? [];
    // Cached only briefly, because a Watcher often waits for a kind whose CRD is still being installed.
    this.#resourcesByVersion = new LRUCache({ max: 1000, ttl: 2000, fetchMethod });
  }

  async discover(apiVersion: string, kind: string): Promise<ServedKind | undefined> {
    const resources = await this.#resourcesByVersion.forceFetch(apiVersion);
    const served = resources.find((it) => it.kind === kind && !it.name.includes('/'));
    // A custom resource can have a status without a status subresource.
    const hasStatus = resources.some(({ name }) => name === `${served?.name}/status`) || !isBuiltIn(apiVersion);
    return served && { apiVersion, kind, plural: served.name, namespaced: served.namespaced, hasStatus };
  }

  /** `trimName` identifies the target's `trim`: only readers that keep the same parts of an object share a watch. */
  subscribe<T extends KubeObject>(
    target: WatchTarget<T> & { trimName: string },
    listener: WatchListener<T>,
    until: AbortSignal,
  ): BoundedWatch<T> {
    until.throwIfAborted();
    const key = JSON.stringify([pathOf(target.kind), target.selection, target.trimName]);
    if (!this.#watches.has(key)) {
      const stop = new AbortController();
      this.#watches.set(key, { watch: new BoundedWatch(target, this.#tools, stop.signal), stop });
    }
    const { watch, stop } = this.#watches.get(key)!;
    watch.listeners.add(listener);
    until.addEventListener('abort', () => {
      watch.listeners.delete(listener);
      if (watch.listeners.size > 0) return;
      stop.abort();
      this.#watches.delete(key);
    });
    return watch as BoundedWatch<T>;
  }
}

function isBuiltIn(apiVersion: string): boolean {
  return /^([^./]+\/|[^/]+\.k8s\.io\/)?[^/]+$/.test(apiVersion);
}

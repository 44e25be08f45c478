/** Reads Services, EndpointSlices and pods for the guard. Results are cached for a second, to spare the API server. */
import { LRUCache } from 'lru-cache';
import type { KubeClient } from '../kube/client.ts';
import { endpointSlices, pathOf, pods, services } from '../kube/objects.ts';
import type { EndpointSlice, Kind, Pod, Ref, Service } from '../kube/objects.ts';

export class ClusterLookup {
  readonly #client: KubeClient;
  readonly #cache = new LRUCache<string, Promise<unknown>>({ max: 10_000, ttl: 1000, ttlAutopurge: true });

  constructor(client: KubeClient) {
    this.#client = client;
  }

  /** Returns a lookup with an empty cache. */
  withEmptyCache(): ClusterLookup {
    return new ClusterLookup(this.#client);
  }

  service(ref: Ref): Promise<Service | undefined> {
    return this.#get(services, ref);
  }

  pod(ref: Ref): Promise<Pod | undefined> {
    return this.#get(pods, ref);
  }

  async serviceAt(namespace: string, address: string): Promise<Service | undefined> {
    return (await this.#list(services, { namespace })).find(({ spec }) => spec?.clusterIPs?.includes(address));
  }

  podsAt(namespace: string, address: string): Promise<Pod[]> {
    return this.#list(pods, { namespace, fieldSelector: `status.podIP=${address}` });
  }

  endpoints({ namespace, name }: Ref): Promise<EndpointSlice[]> {
    return this.#list(endpointSlices, { namespace, labelSelector: `kubernetes.io/service-name=${name}` });
  }

  #get<T>(kind: Kind<T>, ref: Ref): Promise<T | undefined> {
    return this.#cached(pathOf(kind, ref), () => this.#client.get(kind, ref));
  }

  #list<T>(kind: Kind<T>, selection: Parameters<KubeClient['list']>[1]): Promise<T[]> {
    return this.#cached(
      kind.plural + JSON.stringify(selection),
      async () => (await this.#client.list(kind, selection)).items,
    );
  }

  #cached<T>(key: string, read: () => Promise<T>): Promise<T> {
    const result = (this.#cache.get(key) as Promise<T> | undefined) ?? read();
    if (!this.#cache.has(key)) this.#cache.set(key, result);
    return result;
  }
}

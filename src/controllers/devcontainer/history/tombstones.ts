/** What is still needed of deleted DevContainers. Every replica keeps this, so that it outlives the leader. */
import { LRUCache } from 'lru-cache';
import { devContainers, type DevContainer } from '../../../api/devcontainer.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { findFinalState } from '../../../kube/final-state.ts';
import type { Informer } from '../../../kube/informer.ts';
import type { Ref } from '../../../kube/objects.ts';
import { finalStateOf, type FinalState } from '../volume/retention.ts';
import { isRecorded } from './transitions.ts';

export class Tombstones {
  /** By UID: those that were deleted while transitions in their status waited for the database. */
  readonly unrecorded = new LRUCache<string, DevContainer>({ max: 1000, ttl: 86_400_000 });
  readonly #finalStates = new LRUCache<string, FinalState>({ max: 10_000, ttl: 600_000, ttlAutopurge: true });
  readonly #client: KubeClient;

  constructor(client: KubeClient, cache: Informer<DevContainer>, until: AbortSignal) {
    this.#client = client;
    const keepIfGone = (object: DevContainer | undefined): void => {
      const uid = object?.metadata.uid;
      if (!uid || cache.get(object.metadata)?.metadata.uid === uid) return;
      if (!isRecorded(object.status.transitions ?? [])) this.unrecorded.set(uid, object);
    };
    cache.onChange((object, previous) => [previous, object].forEach(keepIfGone), until);
    cache.onFinalState((object) => this.#finalStates.set(object.metadata.uid, finalStateOf(object)));
  }

  /** Undefined if this replica did not see the deletion, and the API server no longer remembers it. */
  async finalStateOf(deleted: Ref & { uid: string }): Promise<FinalState | undefined> {
    if (!this.#finalStates.has(deleted.uid)) {
      const object = await findFinalState(this.#client, devContainers, deleted);
      if (object) this.#finalStates.set(deleted.uid, finalStateOf(object));
    }
    return this.#finalStates.get(deleted.uid);
  }
}

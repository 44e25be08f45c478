/** What is still needed of deleted DevContainers. Every replica keeps this, so that it outlives the leader. */
import { LRUCache } from 'lru-cache';
import { devContainers, type DevContainer } from '../../../api/devcontainer.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { findLastVersions } from '../../../kube/last-versions.ts';
import type { Informer } from '../../../kube/informer.ts';
import type { Ref } from '../../../kube/objects.ts';
import { finalStateOf, isOrphaning, type FinalState } from '../volume/retention.ts';
import { isRecorded } from './transitions.ts';

export class Tombstones {
  /** By UID: those that were deleted while transitions in their status waited for the database. */
  readonly unrecorded = new LRUCache<string, DevContainer>({ max: 1000, ttl: 86_400_000 });
  readonly #finalStates = new LRUCache<string, FinalState>({ max: 10_000, ttl: 600_000, ttlAutopurge: true });
  /** By UID: whether a deletion that is under way orphans the dependents. */
  readonly #orphaning = new LRUCache<string, boolean>({ max: 10_000 });
  readonly #client: KubeClient;

  constructor(client: KubeClient, cache: Informer<DevContainer>, until: AbortSignal) {
    this.#client = client;
    const keepIfGone = (object: DevContainer | undefined): void => {
      const uid = object?.metadata.uid;
      if (!uid || cache.get(object.metadata)?.metadata.uid === uid) return;
      if (!isRecorded(object.status.transitions ?? [])) this.unrecorded.set(uid, object);
    };
    cache.onChange((object, previous) => [previous, object].forEach(keepIfGone), until);
    cache.onWatchEvent((object, previous, isDeleted) => this.#note(object, previous, isDeleted));
  }

  /** Undefined if this replica did not see the deletion, and the API server no longer remembers it. */
  async finalStateOf(deleted: Ref & { uid: string }): Promise<FinalState | undefined> {
    if (!this.#finalStates.has(deleted.uid)) {
      const versions = await findLastVersions(this.#client, devContainers, deleted);
      versions.forEach((version, index) => this.#note(version, versions[index - 1], version === versions.at(-1)));
    }
    return this.#finalStates.get(deleted.uid);
  }

  #note(version: DevContainer, previous: DevContainer | undefined, isFinal: boolean): void {
    const { uid } = version.metadata;
    const orphans = isOrphaning(this.#orphaning.get(uid), version, previous);
    if (isFinal) this.#finalStates.set(uid, finalStateOf(version, orphans));
    if (isFinal || orphans === undefined) this.#orphaning.delete(uid);
    else this.#orphaning.set(uid, orphans);
  }
}

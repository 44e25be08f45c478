/**
 * The last statuses of DevContainers that were deleted while transitions waited in them for the database.
 * Every replica keeps these, so that the transitions outlive the leader too.
 */
import { LRUCache } from 'lru-cache';
import type { DevContainer } from '../../../api/devcontainer.ts';
import type { Informer } from '../../../kube/informer.ts';
import { isRecorded } from './transitions.ts';

export type Tombstones = LRUCache<string, DevContainer>;

export function followDeletions(devContainers: Informer<DevContainer>, until: AbortSignal): Tombstones {
  const byUid: Tombstones = new LRUCache({ max: 1000, ttl: 86_400_000 });
  const keepIfGone = (object: DevContainer | undefined): void => {
    const uid = object?.metadata.uid;
    if (!uid || devContainers.get(object.metadata)?.metadata.uid === uid) return;
    if (!isRecorded(object.status.transitions ?? [])) byUid.set(uid, object);
  };
  devContainers.onChange((object, previous) => [previous, object].forEach(keepIfGone), until);
  return byUid;
}

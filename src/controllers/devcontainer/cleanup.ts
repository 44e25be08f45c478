/** Deals with what a deleted DevContainer left under its name: its pods, and its volume. */
import type { Logger } from 'pino';
import { devContainers, type DevContainer } from '../../api/devcontainer.ts';
import { controllerOf, pods, volumes, type Pod, type Ref, type Volume } from '../../kube/objects.ts';
import { StaleCache } from '../../runtime/loop.ts';
import type { WorkspaceTools } from '../../workspace/act.ts';
import { nameLabel } from '../../workspace/labels.ts';
import type { Tombstones } from './history/tombstones.ts';
import { volumeOf } from './observe.ts';
import { isDeletedWith, isLeftBehind, releasePatch, usedBy } from './volume/retention.ts';

type Tools = Pick<WorkspaceTools, 'client' | 'pods' | 'volumes'> & { tombstones: Tombstones; log: () => Logger };

/** `successor` is the DevContainer that has the name now, if any. It removes a leftover pod by itself. */
export async function cleanUp(ref: Ref, successor: DevContainer | undefined, tools: Tools): Promise<void> {
  const { client } = tools;
  // The garbage collector would delete these too, but it can take half a minute to learn of a new CRD.
  const orphans = successor ? [] : tools.pods.labelled(ref.namespace, nameLabel, ref.name).filter(isOwnedBy(ref.name));
  const volume = volumeOf(tools, ref);
  const leftVolume = volume && isLeftBehind(volume, successor?.metadata.uid) ? volume : undefined;
  if (orphans.length === 0 && !leftVolume) return;
  if ((await client.get(devContainers, ref))?.metadata.uid !== successor?.metadata.uid) throw new StaleCache();

  for (const pod of orphans) {
    await client.delete(pods, pod);
    tools.log().info('deleted a pod of a deleted DevContainer');
  }
  if (leftVolume) await deleteOrRetain(leftVolume, ref, tools);
}

/** If nobody can tell how the DevContainer's spec ended, the volume is retained. */
async function deleteOrRetain(volume: Volume, ref: Ref, tools: Tools): Promise<void> {
  const { client, tombstones, volumes: cache } = tools;
  const uid = usedBy(volume);
  const final = uid && (await tombstones.finalStateOf({ ...ref, uid }));
  if (!final || !isDeletedWith(final, volume))
    return cache.remember(await client.patch(volumes, volume, releasePatch(new Date())));
  const deleted = await client.delete(volumes, volume);
  if (deleted?.metadata.deletionTimestamp) cache.remember(deleted);
  tools.log().info({ volume: volume.metadata.name }, 'deleted the volume of a deleted DevContainer');
}

function isOwnedBy(name: string): (pod: Pod) => boolean {
  return (pod) => {
    const owner = controllerOf(pod);
    return owner?.kind === devContainers.kind && owner.name === name && !pod.metadata.deletionTimestamp;
  };
}

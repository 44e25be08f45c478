/** What is left to do for a name that has no DevContainer. The API server is asked first, as the cache may lack one. */
import type { Logger } from 'pino';
import { devContainers } from '../../api/devcontainer.ts';
import { controllerOf, pods, volumes, type Ref } from '../../kube/objects.ts';
import { StaleCache } from '../../runtime/loop.ts';
import type { Cluster } from './act.ts';
import { nameLabel } from '../../workspace/labels.ts';
import { volumeOf } from './observe.ts';
import { releaseOf } from '../../workspace/volume.ts';

export async function tidyUp(ref: Ref, cluster: Cluster, log: Logger): Promise<undefined> {
  const { client, leadership } = cluster;
  // The garbage collector would remove these too, but it can take half a minute to learn of a new CRD.
  const orphans = cluster.pods
    .labelled(ref.namespace, nameLabel, ref.name)
    .filter(
      (pod) =>
        controllerOf(pod)?.kind === devContainers.kind &&
        controllerOf(pod)?.name === ref.name &&
        !pod.metadata.deletionTimestamp,
    );
  const volume = volumeOf(cluster, ref);
  const release = volume && releaseOf(volume, new Date());
  if (orphans.length === 0 && !release) return;
  if (await client.get(devContainers, ref)) throw new StaleCache();

  leadership.check();
  for (const pod of orphans) {
    await client.delete(pods, pod);
    log.info('removed a pod of a deleted DevContainer');
  }
  if (release) cluster.volumes.remember(await client.patch(volumes, volume, release));
}

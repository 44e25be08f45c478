/**
 * Gives out members. A claim is one patch of the volume, guarded by its version, so a member is given out once
 * whatever any cache believes. The pod follows afterwards.
 */
import { devContainers, type DevContainer } from '../../../api/devcontainer.ts';
import type { Pool } from '../../../api/pool.ts';
import type { KubeClient } from '../../../kube/client.ts';
import type { Informer } from '../../../kube/informer.ts';
import { ownerReference, volumes, type Pod, type Ref, type Volume } from '../../../kube/objects.ts';
import { hasCode } from '../../../kube/transport.ts';
import { StaleCache } from '../../../runtime/loop.ts';
import { sameJson } from '../../../text.ts';
import { nameLabel } from '../../../workspace/labels.ts';
import { annotationsOf, preparedOn } from '../../../workspace/preparation/record.ts';
import type { Observed } from '../step.ts';
import { podNameOf } from '../../../workspace/volume.ts';
import { canFit, isAvailable, memberLabel, memberPinOf, poolLabel } from '../../../workspace/pool-member.ts';
import { claimAnnotations } from './record.ts';

interface Sources {
  client: KubeClient;
  devContainers: Informer<DevContainer>;
  pools: Informer<Pool>;
  pods: Informer<Pod>;
  volumes: Informer<Volume>;
}

export class Claims {
  /** Is told of the pool. No event would say that the member was its, since the cache has the answer first. */
  onClaim?: (pool: Ref) => void;
  readonly #sources: Sources;
  /** Members whose patch is under way. Without this, all who race would try the same one. */
  readonly #reserved = new Set<string>();
  /** Those that may have a member that the cache does not show: from an earlier leader, or from an earlier patch. */
  readonly #doubtful = new Set<string>();

  constructor(sources: Sources, until: AbortSignal) {
    this.#sources = sources;
    const { devContainers: cache } = sources;
    for (const { metadata, spec } of cache.list()) if (spec.poolRef) this.#doubtful.add(metadata.uid);
    cache.onChange(
      ({ metadata }) => cache.get(metadata)?.metadata.uid === metadata.uid || this.#doubtful.delete(metadata.uid),
      until,
    );
  }

  /** Resolves with whether the DevContainer now has a member's volume. */
  async take(observed: Observed): Promise<boolean> {
    const { client, pools, pods, volumes: cache } = this.#sources;
    const { namespace, name, uid } = observed.owner;
    const { pool: poolName, own, template, claim } = observed.pooled!;
    if (this.#doubtful.has(uid)) {
      if ((await client.list(volumes, { namespace, labelSelector: `${nameLabel}=${name}` })).items.length > 0)
        throw new StaleCache();
      this.#doubtful.delete(uid);
    }
    // The template may have been edited a moment ago.
    const pool = await pools.readLive({ namespace, name: poolName });
    if (!pool || !sameJson(pool.spec.template, claim!.template)) throw new StaleCache();
    if (pool.metadata.deletionTimestamp) return false;

    const pin = memberPinOf(template);
    for (const { metadata } of cache.labelled(namespace, poolLabel, poolName)) {
      const volume = cache.get(metadata);
      if (!volume || this.#reserved.has(metadata.uid)) continue;
      if (!isAvailable(pool.metadata.uid, pin, volume, pods.get({ namespace, name: podNameOf(volume) }))) continue;
      if (!canFit(own, template, preparedOn(volume)!)) return false;
      if (await this.#patch(volume, observed)) return true;
    }
    return false;
  }

  async #patch(volume: Volume, { owner, settings, workspace, pooled }: Observed): Promise<boolean> {
    const annotations = {
      ...claimAnnotations({ ...pooled!.claim!, podHash: settings.podHash }),
      // With a revision of its own, the checkout is the claimant's only once that is checked out.
      ...(!pooled!.own.git?.revision && annotationsOf({ ...preparedOn(volume)!, pin: workspace.pin })),
    };
    const ownerReferences = settings.storage.whenDeleted === 'Delete' ? [ownerReference(devContainers, owner)] : null;
    const labels = { [poolLabel]: null, [memberLabel]: null, [nameLabel]: owner.name };
    this.#reserved.add(volume.metadata.uid);
    this.#doubtful.add(owner.uid);
    try {
      const claimed = await this.#sources.client.patch(volumes, volume, {
        metadata: { labels, annotations, ownerReferences },
      });
      this.#sources.volumes.remember(claimed);
      this.onClaim?.({ namespace: owner.namespace, name: pooled!.pool });
      return true;
    } catch (error) {
      if (hasCode(error, 404, 409)) return false;
      throw error;
    } finally {
      this.#reserved.delete(volume.metadata.uid);
    }
  }
}

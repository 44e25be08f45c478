/** Keeps each DevContainerPool full of members that are ready. DevContainers do the claiming themselves. */
import { randomBytes } from 'node:crypto';
import pLimit from 'p-limit';
import type { DevContainer } from '../../api/devcontainer.ts';
import type { Pool } from '../../api/pool.ts';
import { projectConfigName } from '../../api/project-config.ts';
import type { Cluster } from '../devcontainer/act.ts';
import { isAvailable, isMemberOf, memberLabel, memberPinOf, poolLabel } from '../../workspace/pool-member.ts';
import { explain } from '../../workspace/readiness/explain.ts';
import { nameLabel } from '../../workspace/labels.ts';
import type { Caches } from '../devcontainer/observe.ts';
import { helperLabel } from '../../workspace/preparation/helper-pods.ts';
import { settingsOf, type Settings } from '../../workspace/settings.ts';
import { podNameOf, volumeName } from '../../workspace/volume.ts';
import type { Informer } from '../../kube/informer.ts';
import { keyOf, pods, volumes, type KubeObject, type Pod, type Ref, type Volume } from '../../kube/objects.ts';
import { Controller, type ControllerContext } from '../../runtime/controller.ts';
import { StaleCache } from '../../runtime/loop.ts';
import { afterFailure, decide, statusOf, troubleOf, type Member } from './decide.ts';
import { advance, templateAnnotation, type Progress } from './member.ts';

export interface Dependencies extends ControllerContext, Cluster, Caches {
  devContainers: Informer<DevContainer>;
}

const membersAtOnce = 8;
/** Somebody waits for a claim and nobody for its replacement, so the claim's few writes go first. */
const claimFirstMs = 60;

export class PoolController extends Controller<Pool> {
  readonly #deps: Dependencies;
  /** Pools whose every member is known to be in the cache. What this process makes goes there at once. */
  readonly #counted = new Set<string>();
  readonly #refillAt = new Map<string, Date>();

  constructor(deps: Dependencies) {
    super(deps, deps.pools, 8);
    this.#deps = deps;
    const onChild = (object: KubeObject, previous?: KubeObject): void => {
      const { namespace, labels } = object.metadata;
      const name = labels?.[poolLabel] ?? previous?.metadata.labels?.[poolLabel];
      if (name) this.queue.add(keyOf({ namespace, name }));
      if (labels?.[helperLabel] === 'build') this.reconcileNamespace(namespace);
    };
    deps.pods.onChange(onChild, deps.leadership.signal);
    deps.volumes.onChange(onChild, deps.leadership.signal);
    deps.claims.onClaim = (pool) => {
      if (!this.#refillAt.has(keyOf(pool))) this.#refillAt.set(keyOf(pool), new Date(Date.now() + claimFirstMs));
      this.queue.add(keyOf(pool));
    };
    deps.projects.onChange(({ metadata }) => this.reconcileNamespace(metadata.namespace), deps.leadership.signal);
  }

  protected async reconcile(ref: Ref): Promise<Date | undefined> {
    const { projects, options, client } = this.#deps;
    const refillAt = this.#refillAt.get(keyOf(ref));
    if (refillAt && refillAt > new Date()) return refillAt;
    this.#refillAt.delete(keyOf(ref));
    const pool = this.objects.get(ref);
    const wasCounted = this.#counted.delete(keyOf(ref));
    if (!pool || pool.metadata.deletionTimestamp) return undefined;
    if (!wasCounted) await this.#confirmMembers(pool);

    const template = settingsOf(pool.spec.template, projects.get({ ...ref, name: projectConfigName })?.spec, options);
    const templateHash = memberPinOf(template);
    const began = new Date();
    const members = this.#membersOf(pool, templateHash);
    let trouble = troubleOf(pool, templateHash, members);
    const { keep, discard, create } = decide(pool.spec.size, members, trouble, began);
    const unready = keep.filter((member) => !member.isAvailable);
    const progress = await this.#advance(pool, template, unready, create);
    this.#counted.add(keyOf(ref));

    for (const [index, step] of progress.entries()) {
      if (step.do !== 'discard') continue;
      if (step.failure) trouble = afterFailure(pool.status, templateHash, trouble, step.failure, new Date());
      if (unready[index]) discard.push(unready[index]);
    }
    const rests = progress.filter((step) => step.do === 'wait');
    const slow = rests.find((step) => step.waiting ?? step.askEventsOf);
    const discarded = new Set(discard.map(({ name }) => name));
    const left = this.#membersOf(pool, templateHash).filter(({ name }) => !discarded.has(name));
    const available = left.filter((member) => member.isAvailable).length;
    const stock = {
      templateHash,
      members: left.length,
      available,
      trouble,
      waiting: slow && (await explain(client, slow)),
    };
    // The failure is in the status before its member goes, so no crash can skip the backoff.
    await this.publish(pool, statusOf(pool, stock, new Date()));

    await pLimit(membersAtOnce).map(discard, ({ volume }) => this.#remove(volume));
    const ownPods = this.#deps.pods.labelled(ref.namespace, poolLabel, ref.name);
    for (const pod of ownPods) if (await this.#isStray(pool, pod, templateHash)) await this.#removePod(pod);
    const times = [...rests.map(({ until }) => until), trouble?.retryAt].filter((time) => time && time > began);
    return times.sort((a, b) => Number(a) - Number(b))[0];
  }

  #membersOf({ metadata: { namespace, name, uid } }: Pool, templateHash: string): (Member & { volume: Volume })[] {
    const owned = this.#deps.volumes.labelled(namespace, poolLabel, name).filter((volume) => isMemberOf(uid, volume));
    return owned.map((volume) => ({
      volume,
      name: podNameOf(volume),
      createdAt: new Date(volume.metadata.creationTimestamp),
      isCurrent: volume.metadata.annotations?.[templateAnnotation] === templateHash,
      isAvailable: isAvailable(uid, templateHash, volume, this.#deps.pods.get({ namespace, name: podNameOf(volume) })),
    }));
  }

  /** A cache that lacks members would have the pool make them all again. */
  async #confirmMembers(pool: Pool): Promise<void> {
    const { namespace, name } = pool.metadata;
    await this.confirmCurrent(pool);
    const { items } = await this.#deps.client.list(volumes, { namespace, labelSelector: `${poolLabel}=${name}` });
    if (items.some(({ metadata }) => !this.#deps.volumes.get(metadata))) throw new StaleCache();
  }

  /** Fails only when all have ended: a write that failed may still have made a member, which is then counted anew. */
  async #advance(pool: Pool, template: Settings, unready: Member[], create: number): Promise<Progress[]> {
    const fresh = Array.from({ length: create }, () => `${pool.metadata.name}-${randomBytes(4).toString('hex')}`);
    const limit = pLimit(membersAtOnce);
    const all = [...unready.map(({ name }) => name), ...fresh].map((name) =>
      limit(advance, pool, template, name, this.#deps),
    );
    await Promise.allSettled(all);
    return Promise.all(all);
  }

  /** The version that was seen is a precondition, so a volume that has been claimed meanwhile is safe. */
  async #remove(volume: Volume): Promise<void> {
    this.#deps.leadership.check();
    const last = await this.#deps.client.delete(volumes, volume);
    if (last?.metadata.deletionTimestamp) this.#deps.volumes.remember(last);
  }

  async #removePod(pod: Pod): Promise<void> {
    this.#deps.leadership.check();
    await this.#deps.client.delete(pods, pod);
  }

  /** A helper that has done its work, or the pod of a member that is gone, unless a claimant is to get it. */
  async #isStray({ metadata: { namespace, uid } }: Pool, pod: Pod, templateHash: string): Promise<boolean> {
    const { volumes: volumeCache, pods: podCache, devContainers } = this.#deps;
    if (!isMemberOf(uid, pod)) return false;
    const { [memberLabel]: name = '', [helperLabel]: helper } = pod.metadata.labels!;
    const ref = { namespace, name: volumeName(name) };
    const volume = volumeCache.get(ref) ?? (await volumeCache.readLive(ref));
    if (isMemberOf(uid, volume))
      return Boolean(helper) && isAvailable(uid, templateHash, volume!, podCache.get({ namespace, name }));
    const claimant = { namespace, name: volume?.metadata.labels?.[nameLabel] ?? '' };
    return (
      Boolean(helper) || !claimant.name || !(devContainers.get(claimant) ?? (await devContainers.readLive(claimant)))
    );
  }
}

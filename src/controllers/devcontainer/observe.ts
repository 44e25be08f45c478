/** Reads the caches into the one plain value that `decide` works from. */
import { devContainers, restartAnnotation, type DevContainer } from '../../api/devcontainer.ts';
import { pools, type Pool } from '../../api/pool.ts';
import { projectConfigName, type ProjectConfig } from '../../api/project-config.ts';
import type { Informer } from '../../kube/informer.ts';
import { controllerOf, ownerReference, type Pod, type Ref, type Volume } from '../../kube/objects.ts';
import type { Cause } from '../../runtime/conditions.ts';
import { fingerprint } from '../../text.ts';
import { claimAnnotations, currentClaim, specOver } from './claim/record.ts';
import type { Entry } from './history/journal.ts';
import { labelsFor, nameLabel } from '../../workspace/labels.ts';
import { helperLabel } from '../../workspace/preparation/helper-pods.ts';
import { settingsOf, type OperatorSettings } from '../../workspace/settings.ts';
import type { Observed, Pooled } from './step.ts';
import { lastChange } from './history/transitions.ts';
import { podNameOf, volumeName } from '../../workspace/volume.ts';

export interface Caches {
  pods: Informer<Pod>;
  volumes: Informer<Volume>;
  pools: Informer<Pool>;
  projects: Informer<ProjectConfig>;
  options: OperatorSettings;
}

/** A volume is found by its label, because one from a pool keeps the member's name. */
export function volumeOf({ volumes }: Pick<Caches, 'volumes'>, { namespace, name }: Ref): Volume | undefined {
  const all = volumes.labelled(namespace, nameLabel, name);
  return all.length > 1
    ? all.toSorted((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp))[0]
    : all[0];
}

/** A pod is named after its volume. */
export function podRefOf(caches: Pick<Caches, 'volumes' | 'pods'>, { namespace, name }: Ref): Ref {
  const volume = volumeOf(caches, { namespace, name });
  const pod = volume
    ? undefined
    : caches.pods.labelled(namespace, nameLabel, name).find(({ metadata }) => !metadata.labels![helperLabel]);
  return { namespace, name: volume ? podNameOf(volume) : (pod?.metadata.name ?? name) };
}

export async function observe(
  { metadata, spec }: DevContainer,
  { transitions, memory }: Entry,
  caches: Caches,
): Promise<Observed> {
  const { namespace, name, uid } = metadata;
  const podRef = podRefOf(caches, metadata);
  let pod = caches.pods.get(podRef);
  // A cache can lack a pod that exists, so the API server is asked before a pod counts as gone.
  if (memory.podUid && memory.podUid !== pod?.metadata.uid) pod = await caches.pods.readLive(podRef);
  const volume = volumeOf(caches, metadata);
  const project = caches.projects.get({ namespace, name: projectConfigName })?.spec;
  const restart = metadata.annotations?.[restartAnnotation] ?? memory.observedRestart;

  // Waking a workspace is no restart: it comes back as it was, whatever is half-edited in its checkout.
  const isRestarted = restart !== memory.observedRestart && memory.idleGeneration === undefined;
  const pinned = (isRestarted ? restart : (memory.pinnedRestart ?? memory.observedRestart)) ?? '';

  let pooled: Pooled | undefined;
  if (spec.poolRef) {
    const pool = spec.poolRef.name;
    const claim = currentClaim(uid, fingerprint([pool, pinned]), caches.pools.get({ namespace, name: pool }), volume);
    pooled = { pool, own: spec, claim, template: settingsOf(claim?.template ?? {}, project, caches.options) };
  }
  const settings = settingsOf(pooled ? specOver(pooled.claim?.template, spec) : spec, project, caches.options);
  const pin = fingerprint([uid, settings.podHash, pinned]);
  const podOwner = pod && controllerOf(pod);
  return {
    owner: metadata,
    settings,
    restart,
    pinnedRestart: pinned === (restart ?? '') ? undefined : pinned,
    pooled,
    obstacle: pooled && obstacleOf(pooled),
    volumeAnnotations: claimAnnotations(pooled?.claim),
    maxRunning: project?.maxRunning,
    workspace: {
      namespace,
      name: volume ? podRef.name : name,
      owner: ownerReference(devContainers, metadata),
      labels: labelsFor(name),
      claimName: volume?.metadata.name ?? volumeName(name),
      folder: pooled?.pool ?? name,
      settings,
      pin,
      attempt: fingerprint([pin, lastChange(transitions)?.id]),
    },
    helpers: caches.pods.labelled(namespace, helperLabel),
    phase: transitions.at(-1)?.to,
    since: new Date(lastChange(transitions)?.at ?? metadata.creationTimestamp),
    memory,
    pod: podOwner?.uid === uid ? pod : undefined,
    member: volume && podOwner?.kind === pools.kind ? pod : undefined,
    leftover: pod && podOwner?.uid !== uid && isLeftover(pod, name) ? pod : undefined,
    volume,
  };
}

function obstacleOf({ pool, own, claim }: Pooled): Cause | undefined {
  if (!claim) return { reason: 'PoolNotFound', message: `There is no DevContainerPool ${pool} in this namespace.` };
  if (!own.git || claim.template.git) return undefined;
  return { reason: 'InvalidSpec', message: `git is set, but the template of the pool ${pool} has no repository.` };
}

/** Made by Berth for this name, and now either nobody's or a deleted DevContainer's. */
function isLeftover(pod: Pod, name: string): boolean {
  return (
    pod.metadata.labels?.[nameLabel] === name && (controllerOf(pod)?.kind ?? devContainers.kind) === devContainers.kind
  );
}

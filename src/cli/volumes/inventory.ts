/** Which of Berth's volumes are retained, and for how long they have been unused. Pure. */
import type { DevContainer } from '../../api/devcontainer.ts';
import type { Pool } from '../../api/pool.ts';
import type { ProjectConfig } from '../../api/project-config.ts';
import { nameLabel, repositoryAnnotation, unusedSinceAnnotation } from '../../workspace/labels.ts';
import { keyOf, type Pod, type Volume } from '../../kube/objects.ts';

/** The objects that can refer to a volume. */
export interface VolumeUsers {
  devContainers: DevContainer[];
  pods: Pod[];
  pools: Pool[];
  projects: ProjectConfig[];
}

export interface VolumeItem {
  namespace: string;
  name: string;
  /** A new DevContainer with this name reuses the volume. */
  devContainer: string;
  repository?: string;
  size?: string;
  /** Unset until the operator has seen that its DevContainer is gone. */
  unusedSince?: string;
}

/** The volumes that nothing owns, uses or is about to use. A stopped DevContainer still uses its volume. */
export function findRetained(volumes: Volume[], { devContainers, pods, pools, projects }: VolumeUsers): Volume[] {
  const names = new Set(devContainers.map(({ metadata }) => keyOf(metadata)));
  const mounted = new Set(
    pods.flatMap(({ metadata: { namespace }, spec }) =>
      (spec?.volumes ?? []).map((volume) => keyOf({ namespace, name: volume.persistentVolumeClaim?.claimName ?? '' })),
    ),
  );
  const templates = pools.map(({ metadata, spec }) => ({ metadata, spec: spec.template }));
  for (const { metadata, spec } of [...devContainers, ...templates, ...projects]) {
    for (const { claimName = '' } of spec.workspaces ?? []) mounted.add(keyOf({ ...metadata, name: claimName }));
  }
  return volumes.filter(({ metadata }) => {
    const name = metadata.labels?.[nameLabel];
    if (!name || metadata.ownerReferences?.length || metadata.deletionTimestamp) return false;
    return !names.has(keyOf({ ...metadata, name })) && !mounted.has(keyOf(metadata));
  });
}

/** A volume whose last use is unknown counts as recently used. */
export function isUnusedFor(volume: Volume, ms: number, now: Date): boolean {
  return now.getTime() - Date.parse(itemOf(volume).unusedSince ?? '') >= ms;
}

export function itemOf({ metadata: { namespace, name, labels, annotations }, spec, status }: Volume): VolumeItem {
  return {
    namespace,
    name,
    devContainer: labels![nameLabel]!,
    repository: annotations?.[repositoryAnnotation],
    size: status?.capacity?.storage ?? spec?.resources?.requests?.storage,
    unusedSince: annotations?.[unusedSinceAnnotation],
  };
}

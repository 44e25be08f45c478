/** What each of Berth's volumes is there for. Pure. */
import type { DevContainer } from '../../api/devcontainer.ts';
import type { Pool } from '../../api/pool.ts';
import type { ProjectConfig } from '../../api/project-config.ts';
import { nameLabel, repositoryAnnotation, unusedSinceAnnotation } from '../../workspace/labels.ts';
import { keyOf, type Pod, type Volume } from '../../kube/objects.ts';

export interface Surroundings {
  devContainers: DevContainer[];
  pods: Pod[];
  pools: Pool[];
  projects: ProjectConfig[];
}

export interface VolumeItem {
  namespace: string;
  name: string;
  /** The name that gets this volume back. */
  devContainer: string;
  repository?: string;
  size?: string;
  /** Unset until the operator has seen that its DevContainer is gone. */
  unusedSince?: string;
}

/** The volumes that nothing owns, uses or is about to use. A stopped DevContainer still has its own. */
export function retained(volumes: Volume[], { devContainers, pods, pools, projects }: Surroundings): Volume[] {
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

/** Without a date, a volume counts as just used. */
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

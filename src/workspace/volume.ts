/** The volume of a DevContainer. It belongs to a name, not to an object, which is how it outlives one. Pure. */
import type { V1PersistentVolumeClaim } from '@kubernetes/client-node';
import type { Memory } from '../api/devcontainer.ts';
import { parseQuantity } from '../api/quantity.ts';
import { controllerOf, type Metadata, type Volume } from '../kube/objects.ts';
import type { Cause } from '../runtime/conditions.ts';
import { nameLabel, unusedSinceAnnotation } from './labels.ts';
import type { Settings } from './settings.ts';
import type { Observed, Step } from '../controllers/devcontainer/step.ts';
import type { Workspace } from './workspace.ts';

const prefix = 'berth-';

export function volumeName(name: string): string {
  return prefix + name;
}

/** The name of the pod that goes with a volume. One that a user labelled by hand may have any name. */
export function podNameOf({ metadata: { name, labels } }: Volume): string {
  return name.startsWith(prefix) ? name.slice(prefix.length) : labels![nameLabel]!;
}

export function buildVolume(
  { claimName, labels, owner, settings: { storage } }: Workspace,
  annotations: Record<string, string>,
): V1PersistentVolumeClaim {
  return {
    metadata: {
      name: claimName,
      labels,
      annotations,
      ownerReferences: storage.whenDeleted === 'Delete' ? [owner] : undefined,
    },
    spec: {
      accessModes: ['ReadWriteOnce'],
      storageClassName: storage.className,
      resources: { requests: { storage: String(storage.size) } },
    },
  };
}

/** Why no pod can use this volume: it is being deleted, or is about to be with an earlier owner. */
export function whyUnusable(volume: Volume, owner: Metadata): Cause | undefined {
  const controller = controllerOf(volume);
  if (!volume.metadata.deletionTimestamp && (!controller || controller.uid === owner.uid)) return undefined;
  const message = `The volume ${volume.metadata.name} is being deleted. A new one is made once it is gone.`;
  return { reason: 'VolumeTerminating', message };
}

/** The change that brings an existing volume in line with the settings, if one is needed. */
export function volumeUpkeep(observed: Observed): Step | undefined {
  const { volume, volumeAnnotations = {}, owner, workspace, settings, memory } = observed;
  if (!volume || whyUnusable(volume, owner)) return undefined;
  if (volume.metadata.annotations?.[unusedSinceAnnotation]) return { do: 'reclaimVolume' };
  if (Object.entries(volumeAnnotations).some(([key, value]) => volume.metadata.annotations?.[key] !== value))
    return { do: 'annotateVolume' };
  const shouldBeOwned = settings.storage.whenDeleted === 'Delete';
  if (shouldBeOwned !== (controllerOf(volume) !== undefined)) {
    const others = volume.metadata.ownerReferences?.filter(({ uid }) => uid !== owner.uid) ?? [];
    return {
      do: 'setVolumeOwners',
      owners: shouldBeOwned ? [...others, workspace.owner] : others,
    };
  }
  const size = String(settings.ownSize ?? 0);
  const mayGrow = volume.status?.phase === 'Bound' && size !== memory.refusedSize;
  return mayGrow && parseQuantity(size) > parseQuantity(sizeOf(volume)) ? { do: 'growVolume', size } : undefined;
}

/** The patch that dates a volume whose DevContainer is gone, if it stays and has no date yet. */
export function releaseOf({ metadata }: Volume, now: Date): { metadata: object } | undefined {
  if (metadata.ownerReferences?.length || metadata.deletionTimestamp || metadata.annotations?.[unusedSinceAnnotation])
    return undefined;
  return { metadata: { annotations: { [unusedSinceAnnotation]: now.toISOString() } } };
}

export function volumeNotices(volume: Volume, settings: Settings, memory: Memory): string[] {
  const { ownSize, storage } = settings;
  const [size, className] = [sizeOf(volume), volume.spec?.storageClassName];
  return [
    volume.metadata.deletionTimestamp &&
      `The volume ${volume.metadata.name} was deleted. Its files go when the pod does.`,
    ownSize &&
      String(ownSize) === memory.refusedSize &&
      `storage.size: the cluster refused to grow the volume from ${size}.`,
    ownSize &&
      parseQuantity(ownSize) < parseQuantity(size) &&
      `storage.size: a volume cannot shrink, so it stays at ${size}.`,
    storage.className &&
      storage.className !== className &&
      `storage.className: the volume keeps its class ${className}.`,
  ].filter((notice) => typeof notice === 'string');
}

function sizeOf(volume: Volume): string {
  return volume.spec!.resources!.requests!.storage!;
}

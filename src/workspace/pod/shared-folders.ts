/** The folders that a workspace shares with others. Pure. */
import { posix } from 'node:path';
import type { V1Volume, V1VolumeMount } from '@kubernetes/client-node';
import type { SharedFolder } from '../../api/health.ts';
import { workspacesFolder } from '../../definition/paths.ts';
import type { Cause } from '../../runtime/conditions.ts';

/** A pod may name a PersistentVolumeClaim only once, so folders with the same `claimName` share one pod volume. */
function volumeNameOf({ name, claimName }: SharedFolder, all: SharedFolder[]): string {
  return `shared-${(claimName && all.find((it) => it.claimName === claimName)?.name) ?? name}`;
}

export function sharedMountsOf(folders: SharedFolder[]): V1VolumeMount[] {
  return folders.map((folder) => ({
    name: volumeNameOf(folder, folders),
    mountPath: posix.join(workspacesFolder, folder.name),
    readOnly: folder.readOnly ?? true,
  }));
}

export function sharedVolumesOf(folders: SharedFolder[]): V1Volume[] {
  const volumes = folders.map((folder): V1Volume => {
    const { claimName, configMapName } = folder;
    const name = volumeNameOf(folder, folders);
    // Read-only here too, or the kubelet would change the group of its files.
    const readOnly = folders.every((it) => it.claimName !== claimName || it.readOnly !== false);
    return claimName
      ? { name, persistentVolumeClaim: { claimName, readOnly } }
      : { name, configMap: { name: configMapName! } };
  });
  return [...new Map(volumes.map((volume) => [volume.name, volume])).values()];
}

export function clashOf(folders: SharedFolder[], checkout: string): Cause | undefined {
  const names = [posix.basename(checkout), ...folders.map(({ name }) => name)];
  const duplicate = names.find((name, index) => names.indexOf(name) < index);
  if (!duplicate) return undefined;
  const where =
    duplicate === names[0] ? 'is also the folder of the checkout' : 'is in both the ProjectConfig and the spec';
  return { reason: 'WorkspaceNameClash', message: `The shared folder "${duplicate}" ${where}. Rename it.` };
}

import { posix } from 'node:path';
import type { V1Volume, V1VolumeMount } from '@kubernetes/client-node';
import type { Container, Mount } from '../../definition/types.ts';
import { fingerprint } from '../../text.ts';
import { kept, onVolume } from './layout.ts';

/** A folder of the image, and the folder of the volume that starts as its copy. */
export type Seed = [from: string, to: string];

const tmpfsName = ({ name }: Container, { target }: Mount): string => `tmpfs-${fingerprint([name, target])}`;

export function mountsOf(container: Container): V1VolumeMount[] {
  return container.mounts.map((mount) => {
    const { target, readOnly } = mount;
    if (mount.type === 'tmpfs') return { name: tmpfsName(container, mount), mountPath: target };
    const path =
      mount.type === 'volume' ? posix.join(kept.volumes, mount.name) : posix.join(kept.workspaces, mount.path);
    return { ...onVolume(target, path), readOnly };
  });
}

export function tmpfsOf(container: Container): V1Volume[] {
  return container.mounts
    .filter((mount) => mount.type === 'tmpfs')
    .map((mount) => ({
      name: tmpfsName(container, mount),
      emptyDir: { medium: 'Memory', sizeLimit: mount.bytes?.toString() },
    }));
}

export function seedsOf({ mounts }: Container): Seed[] {
  return mounts.flatMap((mount) =>
    mount.type === 'volume' ? [[mount.target, posix.join(kept.volumes, mount.name)]] : [],
  );
}

/** Kubernetes refuses two mounts at one path. The later one wins. */
export function distinct(mounts: V1VolumeMount[]): V1VolumeMount[] {
  return [...new Map(mounts.map((mount) => [mount.mountPath, mount])).values()];
}

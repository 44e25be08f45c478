/** The fields that the dev container and the containers of Compose services have in common. Pure. */
import type { V1Container } from '@kubernetes/client-node';
import type { Container } from '../../definition/types.ts';
import { scripts } from '../scripts/assembled.ts';
import type { Settings } from '../settings.ts';
import { onVolume, toolsMount, volumePath } from './layout.ts';
import type { Seed } from './mounts.ts';
import { baseSecurityOf, securityOf } from './security.ts';
import { expanding, verbatim } from './text.ts';
import { isUserFixed } from './users.ts';

export function containerOf(container: Container, image: string, settings: Settings): V1Container {
  return {
    name: container.name,
    image,
    env: [
      ...Object.entries(container.env).map(([name, value]) => ({ name, value: expanding(value) })),
      // Lets a pod refuse a pause that was meant for the one it replaced: see signal-request.sh.
      { name: 'BERTH_POD_UID', valueFrom: { fieldRef: { fieldPath: 'metadata.uid' } } },
    ],
    ports: container.ports.map(({ port, protocol }) => ({ containerPort: port, protocol })),
    securityContext: securityOf(container, settings.pod.securityContext),
  };
}

/** In a shared process namespace, a pause also stops each container's first process, which then cannot act on SIGTERM. */
export function resumeBeforeStop(shell: string[]): Pick<V1Container, 'lifecycle'> {
  return { lifecycle: { preStop: { exec: { command: [...shell, '-c', scripts.preStop] } } } };
}

/** An init container that runs seed.sh in another container's image, as root if the pod allows it. */
export function seedContainer(
  { name, image, resources, volumeMounts = [] }: V1Container,
  shell: string[],
  seeds: Seed[],
  { pod }: Settings,
  owner = { user: '', checkout: '' },
): V1Container {
  return {
    // The name of a service's container never has two hyphens in a row, so this cannot collide.
    name: `${name}--seed`,
    image,
    command: [...shell, '-c', scripts.seed, 'seed', owner.user, owner.checkout, ...seeds.flat()].map(verbatim),
    resources,
    securityContext: isUserFixed(pod.securityContext) ? baseSecurityOf(pod.securityContext) : { runAsUser: 0 },
    volumeMounts: [onVolume(volumePath), ...volumeMounts.filter((mount) => mount === toolsMount)],
  };
}

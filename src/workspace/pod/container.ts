/** What the dev container and a Compose service's have in common. Pure. */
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
    env: Object.entries(container.env).map(([name, value]) => ({ name, value: expanding(value) })),
    ports: container.ports.map(({ port, protocol }) => ({ containerPort: port, protocol })),
    securityContext: securityOf(container, settings.pod.securityContext),
  };
}

/** Where containers share their processes, a pause freezes each one's first process too, and it could hear no stop. */
export function thawBeforeStop(shell: string[]): Pick<V1Container, 'lifecycle'> {
  return { lifecycle: { preStop: { exec: { command: [...shell, '-c', scripts.resume] } } } };
}

/** Runs seed.sh in the image of a container, as root where the pod allows it. */
export function seedContainer(
  { name, image, resources, volumeMounts = [] }: V1Container,
  shell: string[],
  seeds: Seed[],
  { pod }: Settings,
  owner = { user: '', checkout: '' },
): V1Container {
  return {
    // No service's container has two hyphens in a row.
    name: `${name}--seed`,
    image,
    command: [...shell, '-c', scripts.seed, 'seed', owner.user, owner.checkout, ...seeds.flat()].map(verbatim),
    resources,
    securityContext: isUserFixed(pod.securityContext) ? baseSecurityOf(pod.securityContext) : { runAsUser: 0 },
    volumeMounts: [onVolume(volumePath), ...volumeMounts.filter((mount) => mount === toolsMount)],
  };
}

/**
 * Compose services, as sidecars: they start in order before the dev container, are restarted when they end, and
 * stop after it. Pure.
 */
import type { V1Container, V1EnvVar } from '@kubernetes/client-node';
import type { Service } from '../../definition/types.ts';
import { containerEnvReferences } from '../../definition/variables.ts';
import type { Blueprint } from '../preparation/blueprint.ts';
import type { Settings } from '../settings.ts';
import { containerOf, seedContainer, resumeBeforeStop } from './container.ts';
import { serviceShell, toolsMount } from './layout.ts';
import { mountsOf, seedsOf } from './mounts.ts';
import { resourcesOf } from './resources.ts';
import { expanding } from './text.ts';
import { isUserFixed, runAsOf } from './users.ts';

export function serviceContainersOf({ plan, images }: Blueprint, settings: Settings): V1Container[] {
  return plan.services.flatMap((service) => {
    const container = serviceContainerOf(service, images[service.name]!.name, settings);
    const seeds = seedsOf(service);
    return seeds.length > 0 ? [seedContainer(container, serviceShell, seeds, settings), container] : [container];
  });
}

function serviceContainerOf(service: Service, image: string, settings: Settings): V1Container {
  const { entrypoint, command, healthcheck, user, runsOnce } = service;
  const common = containerOf(service, image, settings);
  const { env, envFrom } = referencedVariablesOf(service, settings);
  // Kubernetes treats an empty entrypoint as unset, so the command takes its place.
  const [program, args] = entrypoint?.length === 0 ? [command, undefined] : [entrypoint, command];
  const probe = { periodSeconds: 1, timeoutSeconds: 30, failureThreshold: 1_000_000 };
  return {
    ...common,
    command: program?.map(expanding),
    args: args?.map(expanding),
    workingDir: service.workingDir,
    envFrom,
    env: [...env, ...common.env!],
    resources: resourcesOf(service.limits),
    securityContext: {
      ...common.securityContext,
      ...(user && !isUserFixed(settings.pod.securityContext) && runAsOf(user)),
    },
    volumeMounts: [...mountsOf(service), toolsMount],
    ...(!runsOnce && {
      restartPolicy: 'Always',
      startupProbe: healthcheck && { exec: { command: healthcheck.map(expanding) }, ...probe },
      ...resumeBeforeStop(serviceShell),
    }),
  };
}

/** A service gets only those of the workspace's variables that it refers to, or all of `envFrom` if it may need that. */
function referencedVariablesOf(
  service: Service,
  settings: Settings,
): Pick<V1Container, 'envFrom'> & { env: V1EnvVar[] } {
  const { entrypoint = [], command = [], healthcheck = [] } = service;
  const texts = [...Object.values(service.env), ...entrypoint, ...command, ...healthcheck];
  const names = new Set(texts.flatMap(containerEnvReferences).map(({ name }) => name));
  const env = settings.env?.filter(({ name }) => names.has(name)) ?? [];
  return { env, envFrom: env.length < names.size ? settings.envFrom : undefined };
}

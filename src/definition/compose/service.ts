import { addMount, parseTmpfs, parseVolume } from '../container/mounts.ts';
import { addExtraHost, addHost, addPort } from '../container/network.ts';
import { addCapability, addSecurityOption, dropCapability, setPrivileged } from '../container/privileges.ts';
import { setCpus, setPlatform, setSharedMemory } from '../container/resources.ts';
import { lastValue } from '../devcontainer/layers.ts';
import { addNotice, settingsIn, type Draft } from '../draft.ts';
import { DefinitionError } from '../error.ts';
import { toCheckoutPath } from '../paths.ts';
import type { Container, ImageSource } from '../types.ts';
import { applyEnvironment } from './environment.ts';
import type { Lookup } from './interpolate.ts';
import { buildKeys, serviceKeys, unknownKeys, type ServiceFragment } from './schema.ts';

/** Merges one service's fragments into a container. */
export function applyService(
  draft: Draft,
  container: Container,
  name: string,
  fragments: ServiceFragment[],
  projectEnv: Lookup,
): void {
  container.source = sourceOf(draft, name, fragments, projectEnv);
  container.user = lastValue(fragments, 'user');
  container.entrypoint = lastValue(fragments, 'entrypoint') ?? undefined;
  container.command = lastValue(fragments, 'command') ?? undefined;
  container.workingDir = lastValue(fragments, 'working_dir');
  addHost(settingsIn(draft, container, fragments[0]!)(), name);
  applyEnvironment(draft, container, fragments, projectEnv);
  for (const apply of [applySettings, applyNetwork, noticeIgnoredKeys]) {
    for (const fragment of fragments) apply(draft, container, fragment);
  }
}

function sourceOf(
  { sources, countExpansion }: Draft,
  name: string,
  fragments: ServiceFragment[],
  projectEnv: Lookup,
): ImageSource {
  const builds = fragments.flatMap(({ value: { build }, folder }) => (build ? [{ ...build, folder }] : []));
  if (builds.length === 0) {
    const image = lastValue(fragments, 'image');
    if (image) return { image };
    throw new DefinitionError(fragments[0]!.where(), `the service ${name} needs image or build`);
  }
  const { folder, context: written = '.' } = builds.findLast(({ context }) => context) ?? builds[0]!;
  const context = toCheckoutPath(sources, folder, written);
  const dockerfile = toCheckoutPath(
    sources,
    context,
    builds.findLast((build) => build.dockerfile)?.dockerfile ?? 'Dockerfile',
  );
  const args: Record<string, string> = {};
  for (const [key, given] of builds.flatMap((build) => build.args ?? [])) {
    const value = given ?? countExpansion(projectEnv(key), fragments[0]!.where);
    if (value !== undefined) args[key] = value;
  }
  return { build: { dockerfile, context, target: builds.findLast(({ target }) => target)?.target, args, options: [] } };
}

function applySettings(draft: Draft, container: Container, fragment: ServiceFragment): void {
  const { value, folder } = fragment;
  const at = settingsIn(draft, container, fragment);
  value.volumes?.forEach((volume, i) => {
    const request =
      typeof volume === 'string'
        ? parseVolume(volume)
        : { ...volume, readOnly: volume.read_only, bytes: volume.tmpfs?.size };
    addMount(at('volumes', i), request, folder);
  });
  value.tmpfs?.forEach((tmpfs) => addMount(at('tmpfs'), parseTmpfs(tmpfs)));
  if (value.shm_size) setSharedMemory(at('shm_size'), value.shm_size);
  if (value.mem_limit) container.limits.memory = value.mem_limit;
  if (value.cpus) setCpus(at('cpus'), value.cpus);
  if (value.platform) setPlatform(at('platform'), value.platform);
  if (value.privileged) setPrivileged(at('privileged'));
  value.cap_add?.forEach((name, i) => addCapability(at('cap_add', i), name));
  value.cap_drop?.forEach((name, i) => dropCapability(at('cap_drop', i), name));
  value.security_opt?.forEach((option, i) => addSecurityOption(at('security_opt', i), option));
}

/** All services share the pod's network, so every name of a service resolves to the loopback address. */
function applyNetwork(draft: Draft, container: Container, fragment: ServiceFragment): void {
  const { value } = fragment;
  const at = settingsIn(draft, container, fragment);
  for (const key of ['ports', 'expose'] as const) value[key]?.forEach((port, i) => addPort(at(key, i), port));
  for (const key of ['hostname', 'container_name'] as const) if (value[key]) addHost(at(key), value[key]);
  value.links?.forEach((link, i) => addHost(at('links', i), link.split(':').at(-1)!));
  for (const network of Object.values(value.networks ?? {})) {
    network?.aliases?.forEach((alias) => addHost(at('networks'), alias));
  }
  for (const entry of value.extra_hosts ?? []) addExtraHost(at('extra_hosts'), entry.filter(Boolean).join('='));
  if (value.network_mode && !/^(service:|bridge$)/.test(value.network_mode)) {
    addNotice(
      at('network_mode'),
      `network_mode ${value.network_mode} is ignored: all services share the pod's network`,
    );
  }
}

function noticeIgnoredKeys(draft: Draft, container: Container, fragment: ServiceFragment): void {
  const paths = [
    ...unknownKeys(fragment.value, serviceKeys).map((key) => [key]),
    ...unknownKeys(fragment.value.build ?? {}, buildKeys).map((key) => ['build', key]),
  ];
  for (const path of paths) {
    addNotice(
      settingsIn(draft, container, fragment)(...path),
      `${path.join('.')} is ignored: Berth does not support it`,
    );
  }
}

import { DefinitionError } from '../error.ts';
import { notice, readRequired, type Draft } from '../draft.ts';
import { inCheckout } from '../paths.ts';
import { setFromFile, setVariable } from '../container/environment.ts';
import { lastOf } from '../devcontainer/layers.ts';
import { settingsOf } from '../devcontainer/merge.ts';
import { addMount, parseTmpfs, parseVolume } from '../container/mounts.ts';
import { addExtraHost, addHost, addPort } from '../container/network.ts';
import { addCapability, addSecurityOption, dropCapability, makePrivileged } from '../container/privileges.ts';
import { setCpus, setPlatform, setSharedMemory } from '../container/resources.ts';
import type { Container, ImageSource } from '../types.ts';
import { localValue } from '../variables.ts';
import type { Fragment } from './files.ts';
import { buildKeys, serviceKeys } from './schema.ts';

/** Makes a container of one service's fragments. */
export function applyService(draft: Draft, container: Container, name: string, fragments: Fragment[]): void {
  container.source = sourceOf(draft, name, fragments);
  container.user = lastOf(fragments, 'user');
  container.entrypoint = lastOf(fragments, 'entrypoint') ?? undefined;
  container.command = lastOf(fragments, 'command') ?? undefined;
  container.workingDir = lastOf(fragments, 'working_dir');
  addHost(settingsOf(draft, container, fragments[0]!)(), name);
  // `environment` wins over `env_file`, whichever file each is in.
  for (const apply of [applyEnvFiles, applySettings, applyNetwork, noticeUnused]) {
    for (const fragment of fragments) apply(draft, container, fragment);
  }
}

function sourceOf({ sources }: Draft, name: string, fragments: Fragment[]): ImageSource {
  const builds = fragments.flatMap(({ value: { build }, folder }) => (build ? [{ ...build, folder }] : []));
  if (builds.length === 0) {
    const image = lastOf(fragments, 'image');
    if (image) return { image };
    throw new DefinitionError(fragments[0]!.where(), `the service ${name} needs image or build`);
  }
  const { folder, context: written = '.' } = builds.findLast(({ context }) => context) ?? builds[0]!;
  const context = inCheckout(sources, folder, written);
  const dockerfile = inCheckout(
    sources,
    context,
    builds.findLast((build) => build.dockerfile)?.dockerfile ?? 'Dockerfile',
  );
  const args: Record<string, string> = {};
  for (const [key, given] of builds.flatMap((build) => build.args ?? [])) {
    const value = given ?? localValue(sources.env, key);
    if (value !== undefined) args[key] = value;
  }
  return { build: { dockerfile, context, target: builds.findLast(({ target }) => target)?.target, args, options: [] } };
}

function applyEnvFiles(draft: Draft, container: Container, fragment: Fragment): void {
  const setting = settingsOf(draft, container, fragment)('env_file');
  for (const { path, required } of fragment.value.env_file ?? []) {
    const file = inCheckout(draft.sources, fragment.folder, path);
    setFromFile(setting, required ? readRequired(setting, file) : draft.sources.read(file));
  }
}

function applySettings(draft: Draft, container: Container, fragment: Fragment): void {
  const { value, folder } = fragment;
  const at = settingsOf(draft, container, fragment);
  for (const [name, text] of value.environment ?? []) setVariable(at('environment'), name, text);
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
  if (value.privileged) makePrivileged(at('privileged'));
  value.cap_add?.forEach((name, i) => addCapability(at('cap_add', i), name));
  value.cap_drop?.forEach((name, i) => dropCapability(at('cap_drop', i), name));
  value.security_opt?.forEach((option, i) => addSecurityOption(at('security_opt', i), option));
}

/** All services share the pod's network, so each of their names is the loopback address. */
function applyNetwork(draft: Draft, container: Container, fragment: Fragment): void {
  const { value } = fragment;
  const at = settingsOf(draft, container, fragment);
  for (const key of ['ports', 'expose'] as const) value[key]?.forEach((port, i) => addPort(at(key, i), port));
  for (const key of ['hostname', 'container_name'] as const) if (value[key]) addHost(at(key), value[key]);
  value.links?.forEach((link, i) => addHost(at('links', i), link.split(':').at(-1)!));
  for (const network of Object.values(value.networks ?? {})) {
    network?.aliases?.forEach((alias) => addHost(at('networks'), alias));
  }
  for (const entry of value.extra_hosts ?? []) addExtraHost(at('extra_hosts'), entry.filter(Boolean).join('='));
  if (value.network_mode && !/^(service:|bridge$)/.test(value.network_mode)) {
    notice(at('network_mode'), `network_mode ${value.network_mode} is ignored: all services share the pod's network`);
  }
}

function noticeUnused(draft: Draft, container: Container, fragment: Fragment): void {
  const others = (object: object, known: string[]): string[] =>
    Object.keys(object).filter((key) => !known.includes(key) && !key.startsWith('x-'));
  const paths = [
    ...others(fragment.value, serviceKeys).map((key) => [key]),
    ...others(fragment.value.build ?? {}, buildKeys).map((key) => ['build', key]),
  ];
  for (const path of paths) {
    notice(settingsOf(draft, container, fragment)(...path), `${path.join('.')} is ignored: Berth does not support it`);
  }
}

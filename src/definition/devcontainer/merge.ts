import { posix } from 'node:path';
import { processesOf } from './lifecycle-commands.ts';
import { part, type Document, type Path } from '../parsing/document.ts';
import { notice, type Draft, type Setting } from '../draft.ts';
import { setContainerEnv } from '../container/environment.ts';
import type { Layer } from './layers.ts';
import { addMount, parseMount } from '../container/mounts.ts';
import { addPort } from '../container/network.ts';
import { addCapability, addSecurityOption, makePrivileged } from '../container/privileges.ts';
import { raiseRequirements } from '../container/resources.ts';
import { applyRunArgs } from './run-args.ts';
import { buildKeys, configSchema, type Metadata } from './schema.ts';
import type { Container, ImageConfig, Plan } from '../types.ts';

export function settingsOf(draft: Draft, container: Container, { where }: Document): (...path: Path) => Setting {
  return (...path) => ({ draft, container, where: () => where(...path) });
}

/** Lays the keys that a label, a file and inline configuration share over what came before. */
export function applyMetadata(
  draft: Draft,
  { dev, hostRequirements }: Pick<Plan, 'dev' | 'hostRequirements'>,
  layer: Document<Metadata>,
  image: ImageConfig | undefined,
): void {
  const { value } = layer;
  const at = settingsOf(draft, dev, layer);
  if (value.containerUser) dev.user = value.containerUser;
  for (const [name, text] of Object.entries(value.containerEnv ?? {})) {
    setContainerEnv(at('containerEnv', name), name, text, image);
  }
  value.mounts?.forEach((mount, i) => addMount(at('mounts', i), typeof mount === 'string' ? parseMount(mount) : mount));
  value.forwardPorts?.forEach((port, i) => addPort(at('forwardPorts', i), port));
  if (value.privileged) makePrivileged(at('privileged'));
  value.capAdd?.forEach((name, i) => addCapability(at('capAdd', i), name));
  value.securityOpt?.forEach((option, i) => addSecurityOption(at('securityOpt', i), option));
  raiseRequirements(at('hostRequirements'), hostRequirements, value.hostRequirements ?? {});
  if (value.waitFor && value.waitFor !== 'postStartCommand') {
    notice(
      at('waitFor'),
      `waitFor ${value.waitFor} is not followed: running means that postStartCommand has succeeded`,
    );
  }
}

/** Applies the keys that stand for flags of `docker run`. */
export function applyDockerKeys(draft: Draft, dev: Container, layer: Layer): void {
  const { appPort, workspaceMount, runArgs = [] } = layer.value;
  const at = settingsOf(draft, dev, layer);
  appPort?.forEach((port) => addPort(at('appPort'), port));
  if (workspaceMount) mountWorkspace(at('workspaceMount'), workspaceMount);
  applyRunArgs(draft, dev, part(layer, runArgs, 'runArgs'));
}

function mountWorkspace(setting: Setting, written: string): void {
  const request = parseMount(written);
  const { checkout } = setting.draft.sources;
  if (request.type === 'bind' && posix.resolve(checkout, request.source ?? '/').startsWith(posix.dirname(checkout))) {
    return addMount(setting, request);
  }
  notice(setting, `workspaceMount gets the checkout in place of ${request.source ?? 'an empty volume'}`);
  addMount(setting, { ...request, type: 'bind', source: checkout });
}

/** Names whatever a layer holds that nothing else reads. */
export function noticeUnused(draft: Draft, { value, where }: Layer, isCompose: boolean): void {
  const say = (path: Path, why: string): void =>
    notice({ draft, where: () => where(...path) }, `${path.join('.')} ${why}`);
  const unknown = 'is ignored: the specification has no such key';
  for (const key of Object.keys(value)) if (!Object.hasOwn(configSchema.shape, key)) say([key], unknown);
  for (const key of Object.keys(value.build ?? {})) if (!buildKeys.includes(key)) say(['build', key], unknown);
  if (value.build?.cacheFrom) say(['build', 'cacheFrom'], 'is not used: whole images are cached by their inputs');
  if (processesOf(value.initializeCommand).length > 0) {
    say(['initializeCommand'], "is not run: it is meant for the developer's own machine");
  }
  for (const name of Object.keys(value.secrets ?? {})) {
    if (draft.sources.env.get(name) === undefined) say(['secrets', name], 'is not set; give it in env or envFrom');
  }
  const foreign = isCompose ? ['runArgs', 'appPort', 'workspaceMount'] : ['service', 'runServices'];
  for (const key of foreign) if (value[key]) say([key], `is ignored ${isCompose ? 'with' : 'without'} Compose`);
}

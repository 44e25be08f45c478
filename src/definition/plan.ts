import { containerName } from '../api/devcontainer.ts';
import { lifecycleOf } from './devcontainer/lifecycle-commands.ts';
import { applyCompose } from './compose/project.ts';
import { newMeter, type Document } from './parsing/document.ts';
import { newContainer, notice, type Draft } from './draft.ts';
import { isWithin, workspacesFolder } from './paths.ts';
import { featuresOf, foreseeFeatures, sourceOf } from './devcontainer/image-source.ts';
import { baseLayer, lastOf, lastWith, readLabel, readLayers, type Layer } from './devcontainer/layers.ts';
import { applyDockerKeys, applyMetadata, noticeUnused } from './devcontainer/merge.ts';
import type { Metadata } from './devcontainer/schema.ts';
import type { Container, ImageConfig, Plan, Sources } from './types.ts';
import { recordLookups } from './variables.ts';

/**
 * Merges the image's label, the file and the inline keys, in that order, by the specification's rules.
 * Which images are needed does not depend on the label: plan without one to learn that, then again with it.
 */
export function planOf(given: Sources, image?: ImageConfig): Plan {
  const variablesRead = new Set<string>();
  const sources = { ...given, env: recordLookups(given.env, variablesRead) };
  const draft: Draft = { sources, pod: { hosts: {} }, notices: new Set(), missing: new Set(), meter: newMeter() };
  const { layers, variables } = readLayers(sources);
  const base = baseLayer(layers);
  const isCompose = base.value.dockerComposeFile !== undefined;

  const dev = newContainer(containerName);
  const services = isCompose ? applyCompose(draft, dev, layers) : [];
  if (!isCompose) dev.source = sourceOf(draft, layers, base.value);
  const features = featuresOf(layers);
  if (features) dev.source.features = features;
  if (!image) foreseeFeatures(draft, layers);

  const label = image?.metadata ? readLabel(draft, image.metadata, variables) : [];
  const metadata: Document<Metadata>[] = [...label, ...layers];
  const hostRequirements = {};
  for (const layer of metadata) applyMetadata(draft, { dev, hostRequirements }, layer, image);
  for (const layer of layers) {
    if (!isCompose) applyDockerKeys(draft, dev, layer);
    noticeUnused(draft, layer, isCompose);
  }
  checkFolderIsKept(draft, dev, layers, variables.containerWorkspaceFolder);

  return {
    configPath: sources.configPath,
    checkout: sources.checkout,
    workspaceFolder: variables.containerWorkspaceFolder,
    dev,
    services,
    ...draft.pod,
    remoteUser: lastOf(metadata, 'remoteUser') ?? dev.user,
    remoteEnv: Object.assign({}, ...metadata.map(({ value }) => value.remoteEnv)),
    userEnvProbe: lastOf(metadata, 'userEnvProbe') ?? 'loginInteractiveShell',
    overrideCommand: lastOf(metadata, 'overrideCommand') ?? !isCompose,
    entrypoints: label.flatMap(({ value }) => value.entrypoint || []),
    commands: lifecycleOf(metadata.map(({ value }) => value)),
    hostRequirements,
    notices: [...draft.notices],
    missing: [...draft.missing],
    variablesRead: [...variablesRead].toSorted(),
  };
}

function checkFolderIsKept(draft: Draft, dev: Container, layers: Layer[], folder: string): void {
  const layer = lastWith(layers, 'workspaceFolder');
  const kept = [workspacesFolder, ...dev.mounts.filter(({ type }) => type !== 'tmpfs').map(({ target }) => target)];
  if (!layer || draft.missing.size > 0 || kept.some((target) => isWithin(target, folder))) return;
  notice(
    { draft, where: () => layer.where('workspaceFolder') },
    `workspaceFolder ${folder} is not a mount, so its files may not outlive the pod; ${draft.sources.checkout} is kept`,
  );
}

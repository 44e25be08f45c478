import { posix } from 'node:path';
import { addNotice, type Draft } from '../draft.ts';
import { configFolder, toCheckoutPath } from '../paths.ts';
import type { DockerfileBuild, Features, ImageSource } from '../types.ts';
import { dockerfileOf, lastValue, lastLayerWith, type Layer } from './layers.ts';
import type { Config } from './schema.ts';

export function sourceOf({ sources }: Draft, layers: Layer[], base: Config): ImageSource {
  const dockerfile = dockerfileOf(base);
  if (dockerfile === undefined) return { image: base.image! };
  const builds = layers.map(({ value }) => ({ context: value.context, ...value.build }));
  const build: DockerfileBuild = {
    dockerfile: toCheckoutPath(sources, configFolder(sources), dockerfile),
    context: toCheckoutPath(
      sources,
      configFolder(sources),
      builds.findLast(({ context }) => context)?.context ?? posix.dirname(dockerfile),
    ),
    target: builds.findLast(({ target }) => target)?.target,
    args: Object.assign({}, ...builds.map(({ args }) => args)),
    options: builds.flatMap(({ options = [] }) => options),
  };
  return { build };
}

export function featuresOf(layers: Layer[]): Features | undefined {
  if (!layers.some(({ value }) => Object.keys(value.features ?? {}).length > 0)) return undefined;
  return {
    options: Object.assign({}, ...layers.map(({ value }) => value.features)),
    installOrder: lastValue(layers, 'overrideFeatureInstallOrder'),
    remoteUser: lastValue(layers, 'remoteUser'),
    containerUser: lastValue(layers, 'containerUser'),
  };
}

export const isLocalFeature = (id: string): boolean => /^\.\.?\//.test(id);

/**
 * Adds a notice for each well-known Feature that needs Docker or privileges. A Feature's real requirements are known
 * only after the build, so this goes by its ID.
 */
export function noticeDockerFeatures(draft: Draft, layers: Layer[]): void {
  const { value, where } = lastLayerWith(layers, 'features') ?? layers[0]!;
  for (const id of Object.keys(value.features ?? {})) {
    const setting = { draft, where: () => where('features', id) };
    if (/docker-(outside-of|from)-docker/.test(id)) {
      addNotice(setting, `${id} needs the Docker socket, which a pod does not have`);
    }
    if (id.includes('docker-in-docker') && !draft.sources.allowPrivileged) {
      addNotice(setting, `${id} needs privileged, which is not granted without allowPrivileged`);
    }
  }
}

/** The image to pull, or undefined if one must be built. */
export function imageToPull({ image, build, features }: ImageSource): string | undefined {
  return build || features ? undefined : image;
}

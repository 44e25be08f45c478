import { posix } from 'node:path';
import { notice, type Draft } from '../draft.ts';
import { configFolder, inCheckout } from '../paths.ts';
import { dockerfileOf, lastOf, lastWith, type Layer } from './layers.ts';
import type { Config } from './schema.ts';
import type { DockerfileBuild, Features, ImageSource, Sources } from '../types.ts';

export function sourceOf({ sources }: Draft, layers: Layer[], base: Config): ImageSource {
  const dockerfile = dockerfileOf(base);
  if (dockerfile === undefined) return { image: base.image! };
  const builds = layers.map(({ value }) => ({ context: value.context, ...value.build }));
  const build: DockerfileBuild = {
    dockerfile: inCheckout(sources, configFolder(sources), dockerfile),
    context: inCheckout(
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
    installOrder: lastOf(layers, 'overrideFeatureInstallOrder'),
    remoteUser: lastOf(layers, 'remoteUser'),
    containerUser: lastOf(layers, 'containerUser'),
  };
}

export const isLocalFeature = (id: string): boolean => /^\.\.?\//.test(id);

/** What Features ask for is known only once they are built. The common ones that want Docker are named ahead. */
export function foreseeFeatures(draft: Draft, layers: Layer[]): void {
  const { value, where } = lastWith(layers, 'features') ?? layers[0]!;
  for (const id of Object.keys(value.features ?? {})) {
    const setting = { draft, where: () => where('features', id) };
    if (/docker-(outside-of|from)-docker/.test(id)) notice(setting, `${id} needs the Docker socket: a pod has none`);
    if (id.includes('docker-in-docker') && !draft.sources.allowPrivileged) {
      notice(setting, `${id} needs privileged, which is not granted without allowPrivileged`);
    }
  }
}

/** The image to pull, when there is nothing to build. */
export function imageToPull({ image, build, features }: ImageSource): string | undefined {
  return build || features ? undefined : image;
}

import { posix } from 'node:path';
import { DockerfileParser } from 'dockerfile-ast';
import { mapStrings } from '../definition/parsing/document.ts';
import type { ImageSource } from '../definition/types.ts';
import { resolveContainerEnv } from '../definition/variables.ts';
import { dockerHub, hostOf, isLocalRegistry } from '../registry/reference.ts';

/** Fills in variables whose values come from Secrets, and so are known only in a pod. */
export function resolveSource(source: ImageSource, env: ReadonlyMap<string, string>): ImageSource {
  const resolve = (text: string): string =>
    resolveContainerEnv(text, ({ name, fallback }) => env.get(name) ?? fallback);
  return mapStrings({ value: source, where: () => 'build' }, resolve).value as ImageSource;
}

/**
 * The configuration that the reference CLI builds. It holds the build's inputs alone: the CLI copies the rest into
 * the image's label, where it would outlive an edit, and its commands would run a second time.
 */
export function buildConfigOf({ image, build, features }: ImageSource, checkout: string, configFolder: string): object {
  const relative = (path: string): string => posix.relative(configFolder, posix.join(checkout, path));
  return {
    image,
    build: build && { ...build, dockerfile: relative(build.dockerfile), context: relative(build.context) },
    features: features?.options,
    overrideFeatureInstallOrder: features?.installOrder,
    remoteUser: features?.remoteUser,
    containerUser: features?.containerUser,
  };
}

export function baseImagesOf(dockerfile: string): string[] {
  return DockerfileParser.parse(dockerfile)
    .getFROMs()
    .flatMap((from) => from.getImage() ?? []);
}

/** Podman's registries.conf: short names are Docker Hub's, and local registries may lack TLS. */
export function registriesConfOf(images: string[]): string {
  const local = new Set(images.map(hostOf).filter(isLocalRegistry));
  const entries = [...local].map((host) => `[[registry]]\nlocation = "${host}"\ninsecure = true\n`);
  return [`unqualified-search-registries = ["${dockerHub}"]\n`, ...entries].join('');
}

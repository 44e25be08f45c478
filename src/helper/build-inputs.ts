/** The hash that names a built image. It covers what a build can read, and as little else as is safe. */
import { createHash } from 'node:crypto';
import { createReadStream, lstatSync, readdirSync, readlinkSync, type Dirent } from 'node:fs';
import { join, posix } from 'node:path';
import dockerignore from '@balena/dockerignore';
import { DockerfileParser, JSONInstruction, ModifiableInstruction } from 'dockerfile-ast';
import { configFolder } from '../definition/paths.ts';
import { parseJsonc } from '../definition/parsing/jsonc.ts';
import type { DockerfileBuild, ImageSource } from '../definition/types.ts';
import { fingerprint } from '../text.ts';
import { localFeatures, type Checkout } from './checkout.ts';
import type { BuildRequest } from './protocol.ts';

const matcherOf = (patterns: string[]): ((path: string) => boolean) => {
  const matcher = (dockerignore as unknown as typeof dockerignore.default)({ ignorecase: false }).add(patterns);
  return (path) => matcher.ignores(path);
};

type Inputs = Pick<BuildRequest, 'source' | 'configPath' | 'architecture'>;

export function lockfileOf(configPath = 'devcontainer.json'): string {
  const name = `${posix.basename(configPath).startsWith('.') ? '.' : ''}devcontainer-lock.json`;
  return posix.join(configFolder({ configPath }), name);
}

export async function hashInputs(checkout: Checkout, { source, configPath, architecture }: Inputs): Promise<string> {
  const features = [];
  for (const path of featureFolders(checkout, source, configPath)) {
    const folder = checkout.locate(path)!;
    features.push(await hashFiles(folder, filesIn(folder)));
  }
  return fingerprint({
    source,
    architecture,
    dockerfile: source.build && (await hashBuild(checkout, source.build)),
    features,
    lockfile: source.features && checkout.peek(lockfileOf(configPath)),
  });
}

/** The local Features, with the local ones that they depend on. */
function featureFolders(checkout: Checkout, source: ImageSource, configPath: string | undefined): string[] {
  const folders = new Set(localFeatures(source, configPath));
  for (const folder of folders) {
    const file = posix.join(folder, 'devcontainer-feature.json');
    const { dependsOn = {} } = Object(parseJsonc(file, checkout.peek(file) ?? '{}').value) as { dependsOn?: object };
    for (const other of localFeatures({ features: { options: { ...dependsOn } } }, configPath)) folders.add(other);
  }
  return [...folders].filter((folder) => checkout.locate(folder));
}

async function hashBuild(checkout: Checkout, { dockerfile, context }: DockerfileBuild): Promise<string[]> {
  const text = checkout.peek(dockerfile) ?? '';
  const sources = copiedPaths(text);
  if (sources.length === 0) return [text];

  const ignoreFiles = [`${dockerfile}.dockerignore`, `${context}/.containerignore`, `${context}/.dockerignore`];
  const ignoreLists = ignoreFiles.flatMap((path) => checkout.peek(path) ?? []);
  // Builders differ on which of several lists counts, so a file is left out only if they all agree.
  const matchers = ignoreLists.map((list) => matcherOf(list.split(/\r?\n/)));
  const folder = checkout.locate(context)!;
  const all = filesIn(folder).filter((path) => matchers.length === 0 || !matchers.every((ignores) => ignores(path)));

  const isCopied = matcherOf(sources);
  const isReachedByLink = (path: string): boolean =>
    (isCopied(path) || sources.some((source) => source.startsWith(`${path}/`))) &&
    lstatSync(join(folder, path)).isSymbolicLink();
  const mayReadAnything =
    sources.some((source) => source === '' || /[$"'\\]/.test(source)) || all.some(isReachedByLink);
  return [text, ...ignoreLists, await hashFiles(folder, mayReadAnything ? all : all.filter(isCopied))];
}

/** The paths in the context that COPY, ADD and RUN --mount read. The context itself is the empty path. */
function copiedPaths(dockerfile: string): string[] {
  const paths = DockerfileParser.parse(dockerfile)
    .getInstructions()
    .flatMap((instruction) => {
      const flags = instruction instanceof ModifiableInstruction ? instruction.getFlags() : [];
      if (instruction instanceof JSONInstruction && ['COPY', 'ADD'].includes(instruction.getKeyword())) {
        if (flags.some((flag) => flag.getName() === 'from')) return [];
        const quoted = instruction.getJSONStrings().map((word) => word.getJSONValue());
        return (quoted.length > 0 ? quoted : instruction.getArguments().map((word) => word.getValue())).slice(0, -1);
      }
      return flags.flatMap((flag) => {
        const option = (name: string): string | undefined => flag.getOption(name)?.getValue() ?? undefined;
        const readsContext = flag.getName() === 'mount' && (option('type') ?? 'bind') === 'bind' && !option('from');
        return readsContext ? [option('source') ?? option('src') ?? '.'] : [];
      });
    });
  return paths.map((path) => posix.resolve('/', path).slice(1));
}

/** Files and links. `.git` is left out: it differs between two clones of one commit. */
function filesIn(folder: string, below = ''): string[] {
  return entriesOf(join(folder, below))
    .filter(({ name }) => name !== '.git')
    .flatMap((entry) => {
      const path = posix.join(below, entry.name);
      if (entry.isDirectory()) return filesIn(folder, path);
      return entry.isFile() || entry.isSymbolicLink() ? [path] : [];
    });
}

/** A folder that only its owner may read, such as a database's data, is no part of the repository. */
function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EACCES') throw error;
    return [];
  }
}

async function hashFiles(folder: string, paths: string[]): Promise<string> {
  const hash = createHash('sha256');
  for (const path of paths.toSorted()) {
    const full = join(folder, path);
    const stats = lstatSync(full);
    const link = stats.isSymbolicLink() ? readlinkSync(full) : undefined;
    hash.update(JSON.stringify([path, stats.size, link ?? Boolean(stats.mode & 0o100)]));
    if (link === undefined) for await (const chunk of createReadStream(full)) hash.update(chunk as Buffer);
  }
  return hash.digest('hex');
}

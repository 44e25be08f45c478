import { posix } from 'node:path';
import { mapStrings, newMeter, type Document } from './parsing/document.ts';
import { DefinitionError } from './error.ts';

/**
 * What `${localEnv:…}` reads. `null` marks a variable that is set but whose value only the pod may see, such as a
 * Secret's. It becomes the late reference `${containerEnv:…}`, so its value is never in a plan.
 */
export type LocalEnv = Pick<ReadonlyMap<string, string | null>, 'get'>;

export interface Variables {
  env: LocalEnv;
  devcontainerId: string;
  localWorkspaceFolder: string;
  containerWorkspaceFolder?: string;
}

export interface ContainerEnvReference {
  name: string;
  fallback: string;
}

const variablePattern = /\$\{([^:{}]*)(?::([^:{}]*)(?::([^{}]*))?)?\}/g;
const latePattern = /\$\{containerEnv:([A-Za-z_]\w*)(?::([^{}]*))?\}/g;

/** Wraps `env` so that each lookup adds its name to `names`, whether or not the variable is set. */
export function recordLookups(env: LocalEnv, names: Set<string>): LocalEnv {
  return {
    get(name) {
      names.add(name);
      return env.get(name);
    },
  };
}

export function localValue(env: LocalEnv, name: string): string | undefined {
  const value = env.get(name);
  return value === null ? `\${containerEnv:${name}}` : value;
}

/** Replaces the specification's variables. Anything else, such as a shell's `${HOME}`, stays as written. */
export function substitute(document: Document, variables: Variables): Document {
  const { env, devcontainerId, localWorkspaceFolder, containerWorkspaceFolder } = variables;
  const known = new Map(
    Object.entries({
      devcontainerId,
      localWorkspaceFolder,
      localWorkspaceFolderBasename: posix.basename(localWorkspaceFolder),
      containerWorkspaceFolder,
      containerWorkspaceFolderBasename: containerWorkspaceFolder && posix.basename(containerWorkspaceFolder),
    }),
  );
  const meter = newMeter();
  return mapStrings(document, (text, where) =>
    text.replace(variablePattern, (whole, kind: string, name?: string, fallback?: string) => {
      if (kind !== 'localEnv' && kind !== 'env') return meter(known.get(kind), where) ?? whole;
      if (!name) throw new DefinitionError(where(), `${whole} names no variable; write \${${kind}:NAME}`);
      return meter(localValue(env, name), where) ?? fallback ?? '';
    }),
  );
}

/** Cuts a text into its literal pieces and the references that are resolved in the pod. */
export function splitAtContainerEnv(text: string): (string | ContainerEnvReference)[] {
  const result: (string | ContainerEnvReference)[] = [];
  let from = 0;
  for (const { 0: whole, 1: name = '', 2: fallback = '', index } of text.matchAll(latePattern)) {
    result.push(text.slice(from, index), { name, fallback });
    from = index + whole.length;
  }
  return [...result, text.slice(from)].filter((piece) => piece !== '');
}

export function containerEnvReferences(text: string): ContainerEnvReference[] {
  return splitAtContainerEnv(text).filter((piece) => typeof piece !== 'string');
}

export function resolveContainerEnv(text: string, resolve: (reference: ContainerEnvReference) => string): string {
  return splitAtContainerEnv(text)
    .map((piece) => (typeof piece === 'string' ? piece : resolve(piece)))
    .join('');
}

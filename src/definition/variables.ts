import { posix } from 'node:path';
import { DefinitionError } from './error.ts';
import { mapStrings, newExpansionCounter, type Document } from './parsing/document.ts';

/**
 * The variables that `${localEnv:NAME}` reads: those of `spec.env` and `spec.envFrom`.
 *
 * `null` means that the variable is set, but only the pod may see its value, as with a Secret. Reading it yields
 * `${containerEnv:NAME}`, which the pod resolves, so the value never appears in a plan.
 */
export type LocalEnv = Pick<ReadonlyMap<string, string | null>, 'get'>;

/** The values of the variables that devcontainer.json can use. */
export interface Variables {
  env: LocalEnv;
  devcontainerId: string;
  localWorkspaceFolder: string;
  containerWorkspaceFolder?: string;
}

/** A parsed `${containerEnv:name:fallback}`. */
export interface ContainerEnvReference {
  name: string;
  fallback: string;
}

const variablePattern = /\$\{([^:{}]*)(?::([^:{}]*)(?::([^{}]*))?)?\}/g;
const containerEnvPattern = /\$\{containerEnv:([A-Za-z_]\w*)(?::([^{}]*))?\}/g;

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

/**
 * Replaces the variables that the specification defines. Any other, such as a shell's `${HOME}`, is left as written.
 */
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
  const countExpansion = newExpansionCounter();
  return mapStrings(document, (text, where) =>
    text.replace(variablePattern, (whole, kind: string, name?: string, fallback?: string) => {
      if (kind !== 'localEnv' && kind !== 'env') return countExpansion(known.get(kind), where) ?? whole;
      if (!name) throw new DefinitionError(where(), `${whole} names no variable; write \${${kind}:NAME}`);
      return countExpansion(localValue(env, name), where) ?? fallback ?? '';
    }),
  );
}

/** Splits a string into literal text and `${containerEnv:…}` references. */
export function splitAtContainerEnv(text: string): (string | ContainerEnvReference)[] {
  const result: (string | ContainerEnvReference)[] = [];
  let from = 0;
  for (const { 0: whole, 1: name = '', 2: fallback = '', index } of text.matchAll(containerEnvPattern)) {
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

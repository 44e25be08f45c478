import { addNotice, type Draft, type Setting } from '../draft.ts';
import { DefinitionError } from '../error.ts';
import { parseEnvFile, type EnvEntry, type EnvSyntax } from '../parsing/env-file.ts';
import { splitPair, variableName } from '../parsing/fields.ts';
import type { ImageConfig } from '../types.ts';
import { containerEnvReferences, localValue, resolveContainerEnv } from '../variables.ts';

/** Sets a variable. A name without a value takes the value that `spec.env` or `spec.envFrom` gives it, if any. */
export function setVariable({ draft, container, where }: Setting, name: string, written?: string | null): void {
  if (!variableName.safeParse(name).success) throw new DefinitionError(where(), `"${name}" is not a variable name`);
  const value = written ?? localValue(draft.sources.env, name);
  if (value !== undefined) container.env[name] = value;
}

/** The assignments in a file of variables. A file that does not exist has none. */
export function readEnvFile(draft: Draft, file: string, text: string | undefined, syntax: EnvSyntax): EnvEntry[] {
  const { entries, notice } = parseEnvFile(file, text ?? '', syntax);
  if (notice) draft.notices.add(notice);
  return entries;
}

export function imageEnv(image: ImageConfig | undefined): Map<string, string | undefined> {
  return new Map(image?.env.map((pair) => splitPair(pair)));
}

/**
 * Sets one entry of `containerEnv`. A pod's spec cannot refer to the image's variables, so a reference such as
 * `${containerEnv:PATH}` is resolved here, from the image's configuration.
 */
export function setContainerEnv(setting: Setting, name: string, value: string, image?: ImageConfig): void {
  const { env } = setting.draft.sources;
  const references = containerEnvReferences(value);
  const fromImage = imageEnv(references.length > 0 ? image : undefined);
  const needed = references.find((reference) => env.get(reference.name) === undefined);
  if (needed && !image) {
    return addNotice(setting, `containerEnv.${name} is not set: it needs the image's ${needed.name}; use remoteEnv`);
  }
  const resolved = resolveContainerEnv(
    value,
    (reference) =>
      localValue(env, reference.name) ??
      setting.draft.countExpansion(fromImage.get(reference.name), setting.where) ??
      reference.fallback,
  );
  setVariable(setting, name, resolved);
}

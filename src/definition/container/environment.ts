import { parseEnv } from 'node:util';
import { DefinitionError } from '../error.ts';
import { addNotice, type Setting } from '../draft.ts';
import { splitPair, variableName } from '../parsing/fields.ts';
import type { ImageConfig } from '../types.ts';
import { containerEnvReferences, localValue, resolveContainerEnv } from '../variables.ts';

/**
 * Sets a container's variable. A name without a value takes its value from `spec.env` or `spec.envFrom`, as `docker run
 * -e NAME` does from the shell.
 */
export function setVariable({ draft, container, where }: Setting, name: string, written?: string | null): void {
  if (!variableName.safeParse(name).success) throw new DefinitionError(where(), `"${name}" is not a variable name`);
  const value = written ?? localValue(draft.sources.env, name);
  if (value !== undefined) container.env[name] = value;
}

export function setFromFile(setting: Setting, text = ''): void {
  for (const [name, value] of Object.entries(parseEnv(setting.draft.countExpansion(text, setting.where))))
    setVariable(setting, name, value);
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

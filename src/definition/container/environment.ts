import { parseEnv } from 'node:util';
import { DefinitionError } from '../error.ts';
import { notice, type Setting } from '../draft.ts';
import { splitPair, variableName } from '../parsing/fields.ts';
import type { ImageConfig } from '../types.ts';
import { containerEnvReferences, localValue, resolveContainerEnv } from '../variables.ts';

/** Sets a variable of the container. Without a value it is passed on from the local environment, as Docker does. */
export function setVariable({ draft, container, where }: Setting, name: string, written?: string | null): void {
  if (!variableName.safeParse(name).success) throw new DefinitionError(where(), `"${name}" is not a variable name`);
  const value = written ?? localValue(draft.sources.env, name);
  if (value !== undefined) container.env[name] = value;
}

export function setFromFile(setting: Setting, text = ''): void {
  for (const [name, value] of Object.entries(parseEnv(setting.draft.meter(text, setting.where))))
    setVariable(setting, name, value);
}

export function imageEnv(image: ImageConfig | undefined): Map<string, string | undefined> {
  return new Map(image?.env.map((pair) => splitPair(pair)));
}

/** Kubernetes cannot refer to an image's variables, so `${containerEnv:PATH}` in `containerEnv` is resolved here. */
export function setContainerEnv(setting: Setting, name: string, value: string, image?: ImageConfig): void {
  const { env } = setting.draft.sources;
  const references = containerEnvReferences(value);
  const own = imageEnv(references.length > 0 ? image : undefined);
  const needed = references.find((reference) => env.get(reference.name) === undefined);
  if (needed && !image) {
    return notice(setting, `containerEnv.${name} is not set: it needs the image's ${needed.name}; use remoteEnv`);
  }
  const resolved = resolveContainerEnv(
    value,
    (late) => localValue(env, late.name) ?? setting.draft.meter(own.get(late.name), setting.where) ?? late.fallback,
  );
  setVariable(setting, name, resolved);
}

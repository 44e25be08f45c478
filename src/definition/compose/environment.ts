/** Where the variables of a Compose project and of its services come from. */
import { posix } from 'node:path';
import { readEnvFile, setVariable } from '../container/environment.ts';
import { readRequired, settingsIn, type Draft } from '../draft.ts';
import { composeSyntax, type EnvEntry } from '../parsing/env-file.ts';
import { toCheckoutPath } from '../paths.ts';
import type { Container } from '../types.ts';
import { localValue } from '../variables.ts';
import { interpolate, InterpolationError, type Lookup } from './interpolate.ts';
import type { ServiceFragment } from './schema.ts';

/** The project's variables: those of `spec.env` and `spec.envFrom`, and then those of the `.env` in `folder`. */
export function readProjectEnv(draft: Draft, folder: string): Lookup {
  const file = posix.join(folder, '.env');
  const fromFile = new Map<string, string>();
  const lookup: Lookup = (name) => localValue(draft.sources.env, name) ?? fromFile.get(name);
  for (const entry of readEnvFile(draft, file, draft.sources.read(file), composeSyntax)) {
    if (entry.value !== undefined) fromFile.set(entry.name, valueOf(draft, file, entry, lookup)!);
  }
  return lookup;
}

/** Sets a service's variables. `environment` wins over `env_file`, whichever fragment each is in. */
export function applyEnvironment(
  draft: Draft,
  container: Container,
  fragments: ServiceFragment[],
  projectEnv: Lookup,
): void {
  const environment = new Map(fragments.flatMap(({ value }) => value.environment ?? []));
  const setSoFar: Lookup = (name) => (Object.hasOwn(container.env, name) ? container.env[name] : undefined);
  const lookup: Lookup = (name) => projectEnv(name) ?? environment.get(name) ?? setSoFar(name);

  for (const fragment of fragments) {
    const setting = settingsIn(draft, container, fragment)('env_file');
    for (const { path, required } of fragment.value.env_file ?? []) {
      const file = toCheckoutPath(draft.sources, fragment.folder, path);
      const text = required ? readRequired(setting, file) : draft.sources.read(file);
      for (const entry of readEnvFile(draft, file, draft.countExpansion(text, setting.where), composeSyntax)) {
        setVariable(setting, entry.name, valueOf(draft, file, entry, lookup));
      }
    }
  }
  for (const fragment of fragments) {
    const setting = settingsIn(draft, container, fragment)('environment');
    for (const [name, value] of fragment.value.environment ?? []) {
      setVariable(setting, name, value ?? draft.countExpansion(projectEnv(name), setting.where));
    }
  }
}

/** A value that cannot be interpolated, such as a password that contains `${`, is kept as it is, with a notice. */
function valueOf(draft: Draft, file: string, { line, name, value }: EnvEntry, lookup: Lookup): string | undefined {
  const where = (): string => `${file}:${line}`;
  const counted: Lookup = (other) => draft.countExpansion(lookup(other), where);
  try {
    return value === undefined ? counted(name) : interpolate(value, counted, where);
  } catch (error) {
    if (!(error instanceof InterpolationError)) throw error;
    draft.notices.add(`${error.message}; the value of ${name} is not interpolated`);
    return value;
  }
}

import { posix } from 'node:path';
import type * as z from 'zod';
import { part, validate, type Document } from '../parsing/document.ts';
import { DefinitionError } from '../error.ts';
import type { Draft } from '../draft.ts';
import { parseJsonc } from '../parsing/jsonc.ts';
import { configSchema, metadataSchema, type Config } from './schema.ts';
import type { Sources } from '../types.ts';
import { substitute, type Variables } from '../variables.ts';

export type Layer = Document<Config>;
export type LabelEntry = Document<z.output<typeof metadataSchema>>;

export interface Layers {
  /** The file, then the inline keys. */
  layers: Layer[];
  variables: Required<Variables>;
}

/** The last layer that sets a key. */
export function lastWith<T>(layers: Document<T>[], key: keyof T): Document<T> | undefined {
  return layers.findLast(({ value }) => value[key] !== undefined && value[key] !== '');
}

export function lastOf<T, K extends keyof T>(layers: Document<T>[], key: K): T[K] | undefined {
  return lastWith(layers, key)?.value[key];
}

export const dockerfileOf = (config: Config): string | undefined => config.build?.dockerfile ?? config.dockerFile;

export const hasImageSource = (config: Config): boolean =>
  Boolean(config.image ?? dockerfileOf(config) ?? config.dockerComposeFile);

/** A later image, Dockerfile or Compose file replaces an earlier one. */
export function baseLayer(layers: Layer[]): Layer {
  const base = layers.findLast(({ value }) => hasImageSource(value));
  if (base) return base;
  throw new DefinitionError(layers[0]!.where(), 'needs image, build.dockerfile or dockerComposeFile');
}

export function readLayers({ configPath, read, inline, env, devcontainerId, checkout }: Sources): Layers {
  const documents: Document[] = [];
  if (configPath !== undefined) documents.push(parseJsonc(configPath, read(configPath) ?? ''));
  if (inline !== undefined) documents.push({ value: inline, where: () => 'spec.config' });

  // Other keys may refer to the workspace folder, so it is settled first.
  const local = { env, devcontainerId, localWorkspaceFolder: checkout };
  const early = documents.map((document) => validate(substitute(document, local), configSchema));
  const isCompose = baseLayer(early).value.dockerComposeFile !== undefined;
  const folder = posix.resolve(checkout, lastOf(early, 'workspaceFolder') ?? (isCompose ? '/' : '.'));

  const variables = { ...local, containerWorkspaceFolder: folder };
  return { variables, layers: documents.map((document) => validate(substitute(document, variables), configSchema)) };
}

/** The entries of an image's label. Its author is out of reach, so a broken label is a notice and not an error. */
export function readLabel(draft: Draft, label: string, variables: Variables): LabelEntry[] {
  try {
    const document = substitute(parseJsonc("the image's label", label), variables);
    return [document.value].flat().map((value) => {
      const entry = validate(part(document, value), metadataSchema).value;
      return { value: entry, where: () => (entry.id ? `Feature ${entry.id}` : "the image's label") };
    });
  } catch (error) {
    if (!(error instanceof DefinitionError)) throw error;
    draft.notices.add(`${error.message}; the label is ignored`);
    return [];
  }
}

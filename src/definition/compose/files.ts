import { posix } from 'node:path';
import { addNotice, readRequired, type Draft } from '../draft.ts';
import { DefinitionError } from '../error.ts';
import { mapStrings, subdocument, validate, type Document } from '../parsing/document.ts';
import { parseYaml } from '../parsing/yaml.ts';
import { toCheckoutPath } from '../paths.ts';
import { interpolate, type Lookup } from './interpolate.ts';
import { fileKeys, fileSchema, unknownKeys, type ComposeFile, type ServiceFragment } from './schema.ts';

const maxExtendsDepth = 8;

function noticeIgnoredKeys(draft: Draft, { value, where }: Document<ComposeFile>): void {
  for (const key of unknownKeys(value, fileKeys)) {
    const message = `"${key}" is ignored: Compose has no such top-level key; check its indentation`;
    addNotice({ draft, where: () => where(key) }, message);
  }
  if (value.include) addNotice({ draft, where: () => where('include') }, 'include is ignored; use dockerComposeFile');
  for (const [name, volume] of Object.entries(value.volumes ?? {})) {
    if (!volume?.external && !volume?.driver_opts) continue;
    addNotice(
      { draft, where: () => where('volumes', name) },
      `the volume ${name} is an ordinary folder of this workspace: external and driver_opts are ignored`,
    );
  }
}

/** Reads Compose files. Returns each service's fragments, in the order in which they are merged. */
export function readServices(
  draft: Draft,
  { value: paths, where }: Document<string[]>,
  projectEnv: Lookup,
): Map<string, ServiceFragment[]> {
  const { sources } = draft;
  const projectFolder = posix.dirname(paths[0]!);

  const files = new Map<string, Document<ComposeFile>>();
  const load = (path: string, from: () => string): Document<ComposeFile> => {
    if (!files.has(path)) {
      const written = parseYaml(path, readRequired({ draft, where: from }, path) ?? '{}', draft.notices);
      const file = validate(
        mapStrings(written, (text, at) => interpolate(text, (name) => draft.countExpansion(projectEnv(name), at), at)),
        fileSchema,
      );
      noticeIgnoredKeys(draft, file);
      files.set(path, file);
    }
    return files.get(path)!;
  };

  const fragmentsOf = (
    path: string,
    name: string,
    folder: string,
    from: () => string,
    depth = 0,
  ): ServiceFragment[] => {
    const file = load(path, from);
    const service = Object.hasOwn(file.value.services, name) ? file.value.services[name] : undefined;
    if (!service) throw new DefinitionError(from(), `extends: ${path} has no service ${name}`);
    draft.countExpansion(JSON.stringify(service), from);
    const fragment = { ...subdocument(file, service, 'services', name), folder };
    if (!service.extends) return [fragment];
    const at = (): string => fragment.where('extends');
    if (depth >= maxExtendsDepth)
      throw new DefinitionError(at(), `extends is circular, or more than ${maxExtendsDepth} levels deep`);
    const other = service.extends.file ? toCheckoutPath(sources, folder, service.extends.file) : path;
    const otherFolder = other === path ? folder : posix.dirname(other);
    return [...fragmentsOf(other, service.extends.service, otherFolder, at, depth + 1), fragment];
  };

  const services = new Map<string, ServiceFragment[]>();
  for (const path of paths) {
    for (const name of Object.keys(load(path, where).value.services)) {
      services.set(name, [...(services.get(name) ?? []), ...fragmentsOf(path, name, projectFolder, where)]);
    }
  }
  return services;
}

import { posix } from 'node:path';
import { parseEnv } from 'node:util';
import { isNode, LineCounter, parseDocument } from 'yaml';
import { mapStrings, subdocument, validate, type Document, type Path } from '../parsing/document.ts';
import { DefinitionError } from '../error.ts';
import { addNotice, readRequired, type Draft } from '../draft.ts';
import { toCheckoutPath } from '../paths.ts';
import { localValue } from '../variables.ts';
import { interpolate, type Lookup } from './interpolate.ts';
import { fileSchema, type ComposeFile, type ComposeService } from './schema.ts';

const maxExtendsDepth = 8;

/** One file's definition of a service. Compose merges several of them, through `extends` and later files. */
export interface ServiceFragment extends Document<ComposeService> {
  /** The folder at which the fragment's relative paths start. */
  folder: string;
}

function parseYaml(draft: Draft, file: string, text: string): Document {
  const lineCounter = new LineCounter();
  const yaml = parseDocument(text, { merge: true, lineCounter, prettyErrors: false });
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const [error] = yaml.errors;
  if (error) throw new DefinitionError(at(error.pos[0]), `is not valid YAML: ${error.message}`);
  for (const { pos, message } of yaml.warnings) draft.notices.add(`${at(pos[0])}: ignored: ${message}`);
  const where = (...path: Path): string => {
    const node = yaml.getIn(path, true);
    return isNode(node) || path.length === 0 ? at((isNode(node) && node.range?.[0]) || 0) : where(...path.slice(0, -1));
  };
  try {
    return { value: yaml.toJS(), where };
  } catch (cause) {
    throw new DefinitionError(where(), `is not valid YAML: ${(cause as Error).message}`);
  }
}

function noticeIgnoredKeys(draft: Draft, { value, where }: Document<ComposeFile>): void {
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
): Map<string, ServiceFragment[]> {
  const { sources } = draft;
  const projectFolder = posix.dirname(paths[0]!);
  const dotEnv = new Map(Object.entries(parseEnv(sources.read(posix.join(projectFolder, '.env')) ?? '')));
  const lookup: Lookup = (name) => localValue(sources.env, name) ?? dotEnv.get(name);

  const files = new Map<string, Document<ComposeFile>>();
  const load = (path: string, from: () => string): Document<ComposeFile> => {
    if (!files.has(path)) {
      const written = parseYaml(draft, path, readRequired({ draft, where: from }, path) ?? '{}');
      const file = validate(
        mapStrings(written, (text, at) => interpolate(text, (name) => draft.countExpansion(lookup(name), at), at)),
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

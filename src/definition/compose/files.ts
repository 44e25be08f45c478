import { posix } from 'node:path';
import { parseEnv } from 'node:util';
import { isNode, LineCounter, parseDocument } from 'yaml';
import { mapStrings, part, validate, type Document, type Path } from '../parsing/document.ts';
import { DefinitionError } from '../error.ts';
import { notice, readRequired, type Draft } from '../draft.ts';
import { inCheckout } from '../paths.ts';
import { localValue } from '../variables.ts';
import { interpolate, type Lookup } from './interpolate.ts';
import { fileSchema, type ComposeFile, type ComposeService } from './schema.ts';

const maxExtends = 8;

/** What one file says about one service. Its relative paths start at `folder`. */
export interface Fragment extends Document<ComposeService> {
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

function noticeUnused(draft: Draft, { value, where }: Document<ComposeFile>): void {
  if (value.include) notice({ draft, where: () => where('include') }, 'include is ignored; use dockerComposeFile');
  for (const [name, volume] of Object.entries(value.volumes ?? {})) {
    if (!volume?.external && !volume?.driver_opts) continue;
    notice({ draft, where: () => where('volumes', name) }, `the volume ${name} is a plain folder of this workspace`);
  }
}

/** Reads Compose files into each service's fragments, in the order in which they apply. */
export function readServices(draft: Draft, { value: paths, where }: Document<string[]>): Map<string, Fragment[]> {
  const { sources } = draft;
  const projectFolder = posix.dirname(paths[0]!);
  const dotEnv = new Map(Object.entries(parseEnv(sources.read(posix.join(projectFolder, '.env')) ?? '')));
  const lookup: Lookup = (name) => localValue(sources.env, name) ?? dotEnv.get(name);

  const files = new Map<string, Document<ComposeFile>>();
  const load = (path: string, from: () => string): Document<ComposeFile> => {
    if (!files.has(path)) {
      const written = parseYaml(draft, path, readRequired({ draft, where: from }, path) ?? '{}');
      const file = validate(
        mapStrings(written, (text, at) => interpolate(text, (name) => draft.meter(lookup(name), at), at)),
        fileSchema,
      );
      noticeUnused(draft, file);
      files.set(path, file);
    }
    return files.get(path)!;
  };

  const fragmentsOf = (path: string, name: string, folder: string, from: () => string, depth = 0): Fragment[] => {
    const file = load(path, from);
    const service = Object.hasOwn(file.value.services, name) ? file.value.services[name] : undefined;
    if (!service) throw new DefinitionError(from(), `extends: ${path} has no service ${name}`);
    draft.meter(JSON.stringify(service), from);
    const own = { ...part(file, service, 'services', name), folder };
    if (!service.extends) return [own];
    const at = (): string => own.where('extends');
    if (depth >= maxExtends) throw new DefinitionError(at(), `extends goes in a circle, or deeper than ${maxExtends}`);
    const other = service.extends.file ? inCheckout(sources, folder, service.extends.file) : path;
    const otherFolder = other === path ? folder : posix.dirname(other);
    return [...fragmentsOf(other, service.extends.service, otherFolder, at, depth + 1), own];
  };

  const services = new Map<string, Fragment[]>();
  for (const path of paths) {
    for (const name of Object.keys(load(path, where).value.services)) {
      services.set(name, [...(services.get(name) ?? []), ...fragmentsOf(path, name, projectFolder, where)]);
    }
  }
  return services;
}

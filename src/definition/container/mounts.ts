import { hash } from 'node:crypto';
import { posix } from 'node:path';
import { DefinitionError } from '../error.ts';
import { notice, type Setting } from '../draft.ts';
import { isWithin, workspacesFolder } from '../paths.ts';
import { bytesOf, splitPair } from '../parsing/fields.ts';
import type { Mount } from '../types.ts';

export interface MountRequest {
  type?: string | undefined;
  source?: string | undefined;
  target?: string | undefined;
  readOnly?: boolean | undefined;
  bytes?: number | undefined;
}

function optionsOf(list: string): (...names: string[]) => string | undefined {
  const fields = list.match(/"[^"]*"|[^,]+/g) ?? [];
  const pairs = fields.map((field) => splitPair(field.trim().replace(/^"(.*)"$/, '$1')));
  const options = new Map(pairs.map(([name, value]) => [name.toLowerCase(), value ?? 'true']));
  return (...names) => names.map((name) => options.get(name)).find((value) => value !== undefined);
}

/** Docker's `--mount`: `type=volume,source=cache,target=/cache`. */
export function parseMount(text: string): MountRequest {
  const option = optionsOf(text);
  return {
    type: option('type'),
    source: option('source', 'src'),
    target: option('target', 'destination', 'dst'),
    readOnly: ['true', '1'].includes(option('readonly', 'ro') ?? ''),
    bytes: bytesOf(option('tmpfs-size') ?? ''),
  };
}

/** Docker's `--volume`: `[source:]target[:options]`. */
export function parseVolume(text: string): MountRequest {
  const [source = '', target, options = ''] = text.split(':');
  if (target === undefined) return { target: source };
  const type = /^[.~]|\//.test(source) ? 'bind' : 'volume';
  return { type, source, target, readOnly: optionsOf(options)('ro') !== undefined };
}

/** Docker's `--tmpfs`: `target[:options]`. */
export function parseTmpfs(text: string): MountRequest {
  const [target, options = ''] = splitPair(text, ':');
  return { type: 'tmpfs', target, bytes: bytesOf(optionsOf(options)('size') ?? '') };
}

/** A later mount replaces an earlier one at the same target. A relative source starts at `folder` of the checkout. */
export function addMount(setting: Setting, request: MountRequest, folder = '.'): void {
  const mount = mountFor(setting, request, folder);
  const { container } = setting;
  if (mount) container.mounts = [...container.mounts.filter(({ target }) => target !== mount.target), mount];
}

function mountFor(setting: Setting, request: MountRequest, folder: string): Mount | void {
  const { type = 'volume', source, target = '', readOnly = false, bytes } = request;
  const place = { target: posix.resolve('/', target), readOnly };
  if (!target.startsWith('/') || place.target === '/') {
    throw new DefinitionError(setting.where(), `a mount's target must be an absolute path below /, not "${target}"`);
  }
  if (type === 'bind') {
    const path = source?.startsWith('~')
      ? source
      : posix.resolve(setting.draft.sources.checkout, folder, source || '/');
    if (path === workspacesFolder && place.target === workspacesFolder) return;
    if (isWithin(workspacesFolder, path) && place.target !== workspacesFolder) {
      return { type: 'workspace', path: posix.relative(workspacesFolder, path), ...place };
    }
    if (path.endsWith('/docker.sock')) return notice(setting, `the Docker socket is not mounted: a pod has none`);
  }
  if (place.target === workspacesFolder)
    return notice(setting, `nothing is mounted over ${workspacesFolder}: it holds the checkout`);
  if (type === 'tmpfs') return { type, bytes, ...place };
  if (type === 'volume') return { type, name: volumeName(setting, source, place.target), ...place };
  return notice(setting, `the host mount of ${source} at ${target} is left out: a pod cannot see your machine's files`);
}

function volumeName({ container, where }: Setting, source: string | undefined, target: string): string {
  if (!source) return `${container.name}-${hash('sha256', target).slice(0, 12)}`;
  if (/^\w[\w.-]{0,254}$/.test(source)) return source;
  throw new DefinitionError(where(), `"${source}" is not a volume name; use letters, digits, _, . and -`);
}

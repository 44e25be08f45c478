import type { Meter } from './parsing/document.ts';
import type { Container, PodSettings, Sources } from './types.ts';

/** What is gathered for the whole pod while a configuration is read. */
export interface Draft {
  sources: Sources;
  pod: PodSettings;
  notices: Set<string>;
  missing: Set<string>;
  meter: Meter;
}

/** One setting on its way into one container. */
export interface Setting {
  draft: Draft;
  container: Container;
  /** Its `file:line`. Finding a line costs time, so it is asked for only when there is something to say. */
  where: () => string;
}

export function newContainer(name: string): Container {
  const security = { privileged: false, capAdd: [], capDrop: [], securityOpt: [] };
  return { name, source: {}, env: {}, mounts: [], ports: [], limits: {}, ...security };
}

export function notice({ draft, where }: Omit<Setting, 'container'>, message: string): void {
  draft.notices.add(`${where()}: ${message}`);
}

export function readRequired({ draft, where }: Omit<Setting, 'container'>, path: string): string | undefined {
  const text = draft.sources.read(path);
  if (text === undefined) draft.missing.add(`${where()}: ${path} is not in the checkout`);
  return text;
}

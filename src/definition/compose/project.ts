import { part } from '../parsing/document.ts';
import { DefinitionError } from '../error.ts';
import { newContainer, type Draft } from '../draft.ts';
import { configFolder, inCheckout } from '../paths.ts';
import { lastOf, lastWith, type Layer } from '../devcontainer/layers.ts';
import type { Container, Service } from '../types.ts';
import { readServices, type Fragment } from './files.ts';
import { applyService } from './service.ts';

const maxServices = 32;
const defaultFiles = ['compose.yaml', 'compose.yml', 'docker-compose.yaml', 'docker-compose.yml'];

/** Makes `dev` of the configuration's `service`, and returns the others in the order in which they start. */
export function applyCompose(draft: Draft, dev: Container, layers: Layer[]): Service[] {
  const { sources } = draft;
  const layer = lastWith(layers, 'dockerComposeFile')!;
  const main = lastOf(layers, 'service');
  if (!main) throw new DefinitionError(layer.where('dockerComposeFile'), 'dockerComposeFile needs service');

  const paths = layer.value.dockerComposeFile!.map((path) => inCheckout(sources, configFolder(sources), path));
  if (paths.length === 0) paths.push(defaultFiles.find((file) => sources.read(file)) ?? 'compose.yaml');
  const all = readServices(draft, part(layer, paths, 'dockerComposeFile'));
  if (draft.missing.size > 0) return [];
  if (all.size > maxServices) throw new DefinitionError(paths[0]!, `has more than ${maxServices} services`);

  const wanted = lastOf(layers, 'runServices') ?? [...all.keys()].filter((name) => !lastOf(all.get(name)!, 'profiles'));
  const { order, conditions } = startOrder(all, [...wanted, main], () => layer.where('service'));
  applyService(draft, dev, main, all.get(main)!);
  const names = new Set([dev.name]);
  return order
    .filter((name) => name !== main)
    .map((name) => {
      const fragments = all.get(name)!;
      const service: Service = {
        ...newContainer(containerName(name, names)),
        runsOnce: conditions.has(`${name} service_completed_successfully`),
        healthcheck: conditions.has(`${name} service_healthy`) ? healthcheckOf(fragments) : undefined,
      };
      applyService(draft, service, name, fragments);
      return service;
    });
}

interface StartOrder {
  order: string[];
  /** `<service> <condition>`, for each condition that another service waits for. */
  conditions: Set<string>;
}

function startOrder(all: Map<string, Fragment[]>, wanted: string[], where: () => string): StartOrder {
  const order = new Set<string>();
  const conditions = new Set<string>();
  const visit = (name: string, from: () => string, trail: string[]): void => {
    if (order.has(name)) return;
    const fragments = all.get(name);
    if (!fragments)
      throw new DefinitionError(from(), `no service is named ${name} (found: ${[...all.keys()].join(', ')})`);
    if (trail.includes(name))
      throw new DefinitionError(from(), `depends_on is circular: ${[...trail, name].join(' → ')}`);
    for (const fragment of fragments) {
      for (const [other, options] of Object.entries(fragment.value.depends_on ?? {})) {
        conditions.add(`${other} ${options?.condition}`);
        visit(other, () => fragment.where('depends_on'), [...trail, name]);
      }
      const [, host] = /^service:(.+)/.exec(fragment.value.network_mode ?? '') ?? [];
      if (host) visit(host, () => fragment.where('network_mode'), [...trail, name]);
    }
    order.add(name);
  };
  for (const name of wanted) visit(name, where, []);
  return { order: [...order], conditions };
}

function healthcheckOf(fragments: Fragment[]): string[] | undefined {
  const { test = [], disable } = lastOf(fragments, 'healthcheck') ?? {};
  const [kind, ...rest] = typeof test === 'string' ? ['CMD-SHELL', test] : test;
  if (disable || rest.length === 0) return undefined;
  return kind === 'CMD-SHELL' ? ['/bin/sh', '-c', rest.join(' ')] : rest;
}

/** A service's name as a DNS label that no other container has. */
function containerName(service: string, taken: Set<string>): string {
  const stem =
    service
      .toLowerCase()
      .slice(0, 48)
      .match(/[a-z\d]+/g)
      ?.join('-') ?? 'service';
  let name = stem;
  for (let count = 2; taken.has(name); count++) name = `${stem}-${count}`;
  taken.add(name);
  return name;
}

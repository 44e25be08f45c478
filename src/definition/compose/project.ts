import { posix } from 'node:path';
import { lastValue, lastLayerWith, type Layer } from '../devcontainer/layers.ts';
import { newContainer, type Draft } from '../draft.ts';
import { DefinitionError } from '../error.ts';
import { subdocument } from '../parsing/document.ts';
import { configFolder, toCheckoutPath } from '../paths.ts';
import type { Container, Service } from '../types.ts';
import { readProjectEnv } from './environment.ts';
import { readServices } from './files.ts';
import type { ServiceFragment } from './schema.ts';
import { applyService } from './service.ts';

const maxServices = 32;
const defaultFiles = ['compose.yaml', 'compose.yml', 'docker-compose.yaml', 'docker-compose.yml'];

/** Applies the Compose service that `service` names to `dev`. Returns the other services, in start order. */
export function applyCompose(draft: Draft, dev: Container, layers: Layer[]): Service[] {
  const { sources } = draft;
  const layer = lastLayerWith(layers, 'dockerComposeFile')!;
  const main = lastValue(layers, 'service');
  if (!main) throw new DefinitionError(layer.where('dockerComposeFile'), 'dockerComposeFile needs service');

  const paths = layer.value.dockerComposeFile!.map((path) => toCheckoutPath(sources, configFolder(sources), path));
  if (paths.length === 0) paths.push(defaultFiles.find((file) => sources.read(file)) ?? 'compose.yaml');
  const projectEnv = readProjectEnv(draft, posix.dirname(paths[0]!));
  const all = readServices(draft, subdocument(layer, paths, 'dockerComposeFile'), projectEnv);
  if (draft.missing.size > 0) return [];
  if (all.size > maxServices) throw new DefinitionError(paths[0]!, `has more than ${maxServices} services`);

  const wanted =
    lastValue(layers, 'runServices') ?? [...all.keys()].filter((name) => !lastValue(all.get(name)!, 'profiles'));
  const { order, conditions } = startOrder(all, [...wanted, main], () => layer.where('service'));
  applyService(draft, dev, main, all.get(main)!, projectEnv);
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
      applyService(draft, service, name, fragments, projectEnv);
      return service;
    });
}

interface StartOrder {
  order: string[];
  /** `<service> <condition>`, for each condition that another service waits for. */
  conditions: Set<string>;
}

function startOrder(all: Map<string, ServiceFragment[]>, wanted: string[], where: () => string): StartOrder {
  const order = new Set<string>();
  const conditions = new Set<string>();
  const visit = (name: string, from: () => string, chain: string[]): void => {
    if (order.has(name)) return;
    const fragments = all.get(name);
    if (!fragments)
      throw new DefinitionError(from(), `no service is named ${name} (found: ${[...all.keys()].join(', ')})`);
    if (chain.includes(name))
      throw new DefinitionError(from(), `depends_on is circular: ${[...chain, name].join(' → ')}`);
    for (const fragment of fragments) {
      for (const [other, options] of Object.entries(fragment.value.depends_on ?? {})) {
        conditions.add(`${other} ${options?.condition}`);
        visit(other, () => fragment.where('depends_on'), [...chain, name]);
      }
      const [, host] = /^service:(.+)/.exec(fragment.value.network_mode ?? '') ?? [];
      if (host) visit(host, () => fragment.where('network_mode'), [...chain, name]);
    }
    order.add(name);
  };
  for (const name of wanted) visit(name, where, []);
  return { order: [...order], conditions };
}

function healthcheckOf(fragments: ServiceFragment[]): string[] | undefined {
  const { test = [], disable } = lastValue(fragments, 'healthcheck') ?? {};
  const [kind, ...rest] = typeof test === 'string' ? ['CMD-SHELL', test] : test;
  if (disable || rest.length === 0) return undefined;
  return kind === 'CMD-SHELL' ? ['/bin/sh', '-c', rest.join(' ')] : rest;
}

/** Converts a service's name to a DNS label that is not in `taken`, and adds it there. */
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

/** Serves `/metrics`. Gauges are computed from the caches at each scrape, so they cannot drift. */
import type { Gauge } from 'prom-client';
import type { DevContainer } from '../api/devcontainer.ts';
import { phases } from '../api/lifecycle.ts';
import { runPhases, type Watcher } from '../api/watcher.ts';
import type { Informer } from '../kube/informer.ts';
import type { Metrics } from '../telemetry/metrics.ts';
import type { Health } from './health.ts';

export interface ScrapeSources {
  metrics: Metrics;
  health: Health;
  devContainers: Informer<DevContainer>;
  watchers: Informer<Watcher>;
}

export async function scrape({ metrics, health, ...caches }: ScrapeSources): Promise<Response> {
  const { leader, kubernetes, store } = await health.report();
  metrics.leader.set(Number(leader));
  metrics.kubernetes.set(Number(kubernetes === 'connected'));
  metrics.store.set(Number(store === 'connected'));

  // A standby counts no objects, so that a sum over the replicas is right.
  const workspaces = leader ? caches.devContainers.list().map(({ status }) => status) : [];
  const runs = leader ? caches.watchers.list().map(({ status }) => status) : [];
  const existingPhases = phases.filter((phase) => phase !== 'deleted');
  countByPhase(metrics.devContainers, existingPhases, workspaces);
  countByPhase(metrics.watchers, runPhases, runs);
  const transitions = workspaces.flatMap((status) => status.transitions ?? []);
  metrics.unrecorded.set(transitions.filter(({ seq }) => seq === undefined).length);
  metrics.queue.reset();
  for (const { backlog } of metrics.controllers) metrics.queue.set({ kind: backlog.kind }, backlog.depth);

  const { registry } = metrics;
  return new Response(await registry.metrics(), { headers: { 'content-type': registry.contentType } });
}

/** An object without a status counts as in the first phase. */
function countByPhase(gauge: Gauge<'phase'>, all: readonly string[], statuses: { phase?: string }[]): void {
  const groups = Map.groupBy(statuses, ({ phase }) => phase ?? all[0]);
  for (const phase of all) gauge.set({ phase }, groups.get(phase)?.length ?? 0);
}

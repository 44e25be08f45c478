/** Runs the dashboard in the command's process, so that the whole page is read with the user's own rights. */
import { randomBytes } from 'node:crypto';
import { devContainers } from '../api/devcontainer.ts';
import { watchers } from '../api/watcher.ts';
import type { KubeClient } from '../kube/client.ts';
import { listen } from '../server/listen.ts';
import { dashboardApp } from './app.ts';
import { HistoryCache, type HistorySource } from './history-cache.ts';
import { watch } from './watch.ts';

export interface DashboardOptions {
  client: KubeClient;
  namespace: string;
  allNamespaces: boolean;
  history: HistorySource;
  port: number;
}

/** Resolves with the page's address, and serves it until the process ends. */
export async function serveDashboard({ client, history, port, ...scope }: DashboardOptions): Promise<string> {
  const secret = randomBytes(16).toString('hex');
  const watching = new AbortController();
  const namespace = scope.allNamespaces ? undefined : scope.namespace;
  const sources = {
    context: client.config.getCurrentContext(),
    ...scope,
    workspaces: watch(client, devContainers, namespace, watching.signal),
    watchers: watch(client, watchers, namespace, watching.signal),
    history: new HistoryCache(history),
  };
  const { url } = await listen(dashboardApp(sources, secret), { host: '127.0.0.1', port }, '--port').catch((error) => {
    // Open watches would keep the process alive.
    watching.abort();
    throw error;
  });
  return `${url}/${secret}/`;
}

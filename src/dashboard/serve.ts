/** Runs the dashboard inside the command line's process, so that all it shows is read with the user's own rights. */
import { randomBytes } from 'node:crypto';
import { devContainers } from '../api/devcontainer.ts';
import { watchers } from '../api/watcher.ts';
import type { KubeClient } from '../kube/client.ts';
import { listen } from '../server/listen.ts';
import { dashboardApp } from './app.ts';
import { follow } from './follow.ts';
import { OperatorFeed, type Operator } from './operator-feed.ts';

export interface DashboardOptions {
  client: KubeClient;
  /** Every namespace when unset. */
  namespace?: string;
  findOperator: () => Promise<Operator>;
  port: number;
}

/** Resolves with the page's address, and serves it until the process ends. */
export async function serveDashboard({ client, namespace, findOperator, port }: DashboardOptions): Promise<string> {
  const secret = randomBytes(16).toString('hex');
  const following = new AbortController();
  const sources = {
    context: client.config.getCurrentContext(),
    namespace,
    workspaces: follow(client, devContainers, namespace, following.signal),
    watchers: follow(client, watchers, namespace, following.signal),
    feed: new OperatorFeed(findOperator),
  };
  const { url } = await listen(dashboardApp(sources, secret), { host: '127.0.0.1', port }, '--port').catch((error) => {
    // Open watches would keep the process alive.
    following.abort();
    throw error;
  });
  return `${url}/${secret}/`;
}

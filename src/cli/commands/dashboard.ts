import type { Command } from 'commander';
import type { ConnectionFlags } from '../cluster/connection.ts';
import { connect } from '../cluster/connect.ts';
import { refuse } from '../flags/parsers.ts';
import { clusterCommand } from '../flags/shared.ts';
import { withRetiredFlags } from '../flags/operator.ts';
import { launch } from '../output/open-link.ts';
import { say } from '../output/terminal.ts';

interface Flags extends ConnectionFlags {
  allNamespaces?: boolean;
  port: number;
  print?: boolean;
}

const historyTimeoutMs = 5000;

export function dashboardCommand(): Command {
  const command = clusterCommand('dashboard', 'watch workspaces and Watchers in a browser', [
    'berth dashboard',
    'berth dashboard -A --port 8700 --print',
  ])
    .option('-A, --all-namespaces', 'show every namespace')
    .option('--port <port>', 'where to serve the page on this machine; 0 is any free port', portNumber, 0)
    .option('--print', 'only print the address, and open no browser');
  return withRetiredFlags(command).action(dashboard);
}

async function dashboard(flags: Flags): Promise<void> {
  const [{ HistoryClient }, { serveDashboard }, { privateLink }] = await Promise.all([
    import('../history/client.ts'),
    import('../../dashboard/serve.ts'),
    import('../../dashboard/private-link.ts'),
  ]);
  const { client, namespace } = await connect(flags);
  // Exit handlers, one of which removes the link's file, do not run when a signal kills the process.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit());
  const url = await serveDashboard({
    client,
    namespace,
    allNamespaces: flags.allNamespaces ?? false,
    history: new HistoryClient(client, historyTimeoutMs),
    port: flags.port,
  });
  console.log(url);
  say('anybody on this machine who has this address sees what you can see; press Ctrl-C to stop');
  if (!flags.print) await launch(privateLink(url));
}

function portNumber(text: string): number {
  return /^\d+$/.test(text) && Number(text) <= 65_535 ? Number(text) : refuse('Write a port, from 0 to 65535.');
}

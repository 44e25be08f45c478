import type { Command } from 'commander';
import type { ConnectionFlags } from '../cluster/connection.ts';
import { clusterCommand, connect, refuse, withOperatorFlags, type OperatorFlags } from '../flags.ts';
import { launch } from '../output/open-link.ts';
import { say } from '../output/terminal.ts';

interface Flags extends ConnectionFlags, OperatorFlags {
  allNamespaces?: boolean;
  port: number;
  print?: boolean;
}

export function dashboardCommand(): Command {
  const command = clusterCommand('dashboard', 'watch workspaces and Watchers in a browser', [
    'berth dashboard',
    'berth dashboard -A --port 8700 --print',
  ])
    .option('-A, --all-namespaces', 'show every namespace')
    .option('--port <port>', 'where to serve the page on this machine; 0 is any free port', portNumber, 0)
    .option('--print', 'only print the address, and open no browser');
  return withOperatorFlags(command).action(dashboard);
}

async function dashboard(flags: Flags): Promise<void> {
  const [{ OperatorApi }, { serveDashboard }, { privateLink }] = await Promise.all([
    import('../operator-api.ts'),
    import('../../dashboard/serve.ts'),
    import('../../dashboard/private-link.ts'),
  ]);
  const { client, namespace } = await connect(flags);
  // Ending by exit, rather than by the signal, lets the link's file be removed.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit());
  const url = await serveDashboard({
    client,
    namespace: flags.allNamespaces ? undefined : namespace,
    findOperator: () => OperatorApi.find(client, flags),
    port: flags.port,
  });
  console.log(url);
  say('whoever has this address on this machine sees what you may see; Ctrl-C ends it');
  if (!flags.print) await launch(privateLink(url));
}

function portNumber(text: string): number {
  return /^\d+$/.test(text) && Number(text) <= 65_535 ? Number(text) : refuse('Write a port, from 0 to 65535.');
}

import type { Command } from 'commander';
import type { ConnectionFlags } from '../cluster/connection.ts';
import {
  clusterCommand,
  connect,
  objectName,
  outputOption,
  refuse,
  wholeNumber,
  withOperatorFlags,
  type OperatorFlags,
} from '../flags.ts';
import type { HistoryFlags, Subject } from '../history/show.ts';

type Named = Omit<Subject, 'namespace'>;

export function historyCommand(): Command {
  const command = clusterCommand(
    'history',
    "show a workspace's transitions or a Watcher's attempts, also after deletion",
    [
      'berth history api',
      'berth history watcher/import-done --run 2',
      'berth history                  # all that the namespace has had, with UIDs',
    ],
  )
    .argument('[name]', 'NAME, dc/NAME or watcher/NAME', named)
    .option('--uid <uid>', 'an earlier object of that name')
    .option('--run <number>', 'only this run of a Watcher', wholeNumber)
    .addOption(outputOption());
  return withOperatorFlags(command).action(history);
}

async function history(
  subject: Named | undefined,
  flags: ConnectionFlags & OperatorFlags & HistoryFlags,
): Promise<void> {
  const [{ OperatorApi }, { showHistory, showIndex }] = await Promise.all([
    import('../operator-api.ts'),
    import('../history/show.ts'),
  ]);
  const { client, namespace } = await connect(flags);
  const api = await OperatorApi.find(client, flags);
  await (subject ? showHistory(api, { ...subject, namespace }, flags) : showIndex(api, namespace, flags));
}

function named(text: string): Named {
  const [, workspace, watcher, name] =
    /^(?:(dc|devcontainers?)\/|(watchers?)\/)?([^/]*)$/.exec(text) ?? refuse('Write NAME, dc/NAME or watcher/NAME.');
  return { name: objectName(name!), plural: workspace ? 'devcontainers' : watcher ? 'watchers' : undefined };
}

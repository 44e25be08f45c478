import type { Command } from 'commander';
import type { ConnectionFlags } from '../cluster/connection.ts';
import { connect } from '../cluster/connect.ts';
import { objectName, refuse, wholeNumber } from '../flags/parsers.ts';
import { clusterCommand, outputOption } from '../flags/shared.ts';
import type { HistoryFlags, Subject } from '../history/show.ts';
import { withRetiredFlags } from '../flags/operator.ts';

type SubjectName = Omit<Subject, 'namespace'>;

export function historyCommand(): Command {
  const command = clusterCommand(
    'history',
    "show a workspace's transitions or a Watcher's attempts, also after deletion",
    [
      'berth history api',
      'berth history watcher/import-done --run 2',
      'berth history                  # every object, also deleted ones, with its UID',
    ],
  )
    .argument('[name]', 'NAME, dc/NAME or watcher/NAME', subjectName)
    .option('--uid <uid>', 'an earlier object of that name')
    .option('--run <number>', 'only this run of a Watcher', wholeNumber)
    .addOption(outputOption());
  return withRetiredFlags(command).action(history);
}

async function history(subject: SubjectName | undefined, flags: ConnectionFlags & HistoryFlags): Promise<void> {
  const [{ HistoryClient }, { showHistory, showIndex }] = await Promise.all([
    import('../history/client.ts'),
    import('../history/show.ts'),
  ]);
  const { client, namespace } = await connect(flags);
  const source = new HistoryClient(client);
  await (subject ? showHistory(source, { ...subject, namespace }, flags) : showIndex(source, namespace, flags));
}

function subjectName(text: string): SubjectName {
  const [, workspace, watcher, name] =
    /^(?:(dc|devcontainers?)\/|(watchers?)\/)?([^/]*)$/.exec(text) ?? refuse('Write NAME, dc/NAME or watcher/NAME.');
  return { name: objectName(name!), plural: workspace ? 'devcontainers' : watcher ? 'watchers' : undefined };
}

import { UserError } from '../../errors.ts';
import type { Ref } from '../../kube/objects.ts';
import { hasCode } from '../../kube/transport.ts';
import type { OutputFlags } from '../flags/shared.ts';
import { printData, printList, span, table } from '../output/table.ts';
import { coloured, printable, say } from '../output/terminal.ts';
import type { HistoryClient } from './client.ts';
import { summaryOf, type AttemptItem, type RunItem, type TransitionItem, type WorkspaceItem } from './items.ts';

export interface Subject extends Ref {
  /** When unset, whichever kind has an object of that name. */
  plural?: 'devcontainers' | 'watchers';
}

export interface HistoryFlags extends OutputFlags {
  uid?: string;
  run?: number;
}

export async function showHistory(history: HistoryClient, subject: Subject, flags: HistoryFlags): Promise<void> {
  const { plural = flags.run === undefined ? undefined : 'watchers', name, namespace } = subject;
  if (plural) return (plural === 'watchers' ? showRuns : showTransitions)(history, subject, flags);
  const [noWorkspace, noWatcher] = await Promise.all(
    ['devcontainers', 'watchers'].map((it) => lookupError(history, namespace, `${it}/${name}`, flags.uid)),
  );
  if (!noWorkspace && !noWatcher)
    say(`this is the DevContainer; a Watcher has the same name, see "berth history watcher/${name}"`);
  if (!noWorkspace) return showTransitions(history, subject, flags);
  if (!noWatcher) return showRuns(history, subject, flags);
  throw (
    [noWorkspace, noWatcher].find((error) => hasCode(error, 403)) ??
    new UserError(`the history has nothing named ${name} in the namespace ${namespace}`)
  );
}

/** Every object that the namespace has or had, with the UID that selects it. */
export async function showIndex(history: HistoryClient, namespace: string, flags: OutputFlags): Promise<void> {
  const workspaces = await history.list<WorkspaceItem>(namespace, 'devcontainers');
  const runs = await history.list<RunItem>(namespace, 'watchers');
  const items = [
    ...workspaces.map(({ name, uid, phase, createdAt }) => ({ kind: 'devcontainer', name, uid, phase, at: createdAt })),
    ...new Map(
      runs.map(({ name, uid, phase, startedAt }) => [uid, { kind: 'watcher', name, uid, phase, at: startedAt }]),
    ).values(),
  ].sort((a, b) => a.at.localeCompare(b.at));
  await printList(items, flags, `the namespace ${namespace} has no history`, {
    NAME: ({ kind, name }) => `${kind}/${name}`,
    PHASE: ({ phase }) => phase,
    STARTED: ({ at }) => timeOf(at),
    UID: ({ uid }) => uid,
  });
}

/** Why the object cannot be read, if it is unknown or forbidden. */
async function lookupError(
  history: HistoryClient,
  namespace: string,
  path: string,
  uid: string | undefined,
): Promise<unknown> {
  try {
    await history.get(namespace, path, { uid });
    return undefined;
  } catch (error) {
    if (hasCode(error, 403, 404)) return error;
    throw error;
  }
}

async function showTransitions(history: HistoryClient, { namespace, name }: Ref, flags: HistoryFlags): Promise<void> {
  const items = await history.list<TransitionItem>(namespace, `devcontainers/${name}/transitions`, { uid: flags.uid });
  notePruned('transitions', items[0]?.seq);
  if (await printData({ items }, flags)) return;
  const rows = items.map((item, index) => ({ ...item, until: items[index + 1]?.at }));
  console.log(
    table(rows, {
      SEQ: ({ seq }) => seq,
      TIME: ({ at }) => timeOf(at),
      PHASE: ({ to }) => to,
      FOR: ({ to, at, until }) => (to === 'deleted' ? undefined : durationOf(at, until)),
      REASON: ({ reason }) => reason,
      MESSAGE: ({ message }) => message.split('\n')[0],
    }),
  );
}

async function showRuns(history: HistoryClient, { namespace, name }: Ref, flags: HistoryFlags): Promise<void> {
  const path = `watchers/${name}`;
  const allRuns = await history.list<RunItem>(namespace, path, { uid: flags.uid });
  const runs = allRuns.filter(({ run }) => run === (flags.run ?? run));
  if (runs.length === 0) throw new UserError(`the history has no run ${flags.run} of ${name}`);
  const attempts = Map.groupBy(
    await history.list<AttemptItem>(namespace, `${path}/attempts`, { uid: runs[0]!.uid, run: flags.run }),
    ({ run }) => run,
  );
  if (flags.run === undefined) notePruned('runs', runs[0]!.run);
  for (const [run, [first]] of attempts) notePruned(`attempts of run ${run}`, first!.number);
  const items = runs.map((run) => ({ ...run, attemptItems: attempts.get(run.run) ?? [] }));
  if (await printData({ items }, flags)) return;
  const sections = items.map(({ run, phase, reason, message, attemptItems }) => {
    const heading = `Run ${run} ${coloured(phase)} (${reason}): ${printable(message)}`;
    if (attemptItems.length === 0) return heading;
    return `${heading}\n${table(attemptItems, {
      ATTEMPT: ({ number }) => number,
      TIME: ({ startedAt }) => timeOf(startedAt),
      OUTCOME: ({ outcome }) => outcome,
      TOOK: ({ startedAt, finishedAt }) => durationOf(startedAt, finishedAt),
      SUMMARY: summaryOf,
    })}`;
  });
  console.log(sections.join('\n\n'));
}

function notePruned(what: string, firstKept = 1): void {
  if (firstKept > 1) say(`the history no longer has the ${what} before number ${firstKept}`);
}

function timeOf(time: string): string {
  return time.replace(/\.\d+Z$/, 'Z');
}

function durationOf(from: string, until: string | null | undefined): string {
  const ms = Math.max((until ? Date.parse(until) : Date.now()) - Date.parse(from), 0);
  return ms < 1000 ? `${ms}ms` : span(ms);
}

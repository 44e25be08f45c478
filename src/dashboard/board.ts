/** Selects the objects that the page shows, and joins each with its history. */
import type { DevContainer } from '../api/devcontainer.ts';
import type { Phase, Transition } from '../api/lifecycle.ts';
import { isVerdict, type RunPhase, type Watcher } from '../api/watcher.ts';
import { keyOf, type KubeObject } from '../kube/objects.ts';
import type { HealthReport } from '../server/health.ts';
import type { attempt, Json } from '../server/responses.ts';
import type { Cached, HistoryCache } from './history-cache.ts';
import type { Watched } from './watch.ts';

const maxRows = 50;
const maxItemsPerRow = 60;

/** Rows are sorted by phase, with what needs attention first. An object without a status counts as in the last phase. */
const workspaceOrder: Phase[] = [
  'failed',
  'degraded',
  'starting',
  'queued',
  'running',
  'paused',
  'stopping',
  'stopped',
  'discovered',
];
const watcherOrder: RunPhase[] = ['failed', 'timedOut', 'waiting', 'succeeded', 'cancelled', 'pending'];

export interface Sources {
  context: string;
  /** The namespace of the command line or of the kubeconfig's context. */
  namespace: string;
  allNamespaces: boolean;
  workspaces: Watched<DevContainer>;
  watchers: Watched<Watcher>;
  history: HistoryCache;
}

/** The phase that each section is filtered by. */
export type Filter = { workspaces?: string; watchers?: string };

export type TransitionItem = Omit<Transition, 'from'>;
export type AttemptItem = Pick<Json<typeof attempt>, 'number' | 'outcome' | 'finishedAt' | 'summary'> & {
  observed?: object | null;
};

export interface Row<T, Item> {
  object: T;
  phase: string;
  /** The end of the object's history, oldest first. */
  items: Item[];
  /** Why `items` holds only what the statuses showed. */
  error?: string;
}

export interface Section<T, Item> {
  isLoaded: boolean;
  error?: string;
  counts: { phase: string; count: number }[];
  rows: Row<T, Item>[];
  /** How many more objects match than are shown. */
  more: number;
}

/** The state of one browser tab. */
export interface ViewState {
  filter: Filter;
  /** The UIDs of the expanded rows. */
  open: string[];
  now: Date;
}

export interface Board extends ViewState {
  context: string;
  /** Every namespace when unset. */
  namespace?: string;
  health: Cached<HealthReport | undefined>;
  workspaces: Section<DevContainer, TransitionItem>;
  watchers: Section<Watcher, AttemptItem>;
}

export function boardOf({ history, context, namespace, ...sources }: Sources, view: ViewState): Board {
  const { filter } = view;
  const workspaces = sectionOf(sources.workspaces, workspaceOrder, filter.workspaces, (it) =>
    transitionsOf(it, history),
  );
  const watchers = sectionOf(sources.watchers, watcherOrder, filter.watchers, (it) => attemptsOf(it, history));
  // An operator may serve only some namespaces, and an object with a phase shows that it serves that object's.
  const served = [...workspaces.rows, ...watchers.rows].find(({ object }) => object.status.phase);
  return {
    ...view,
    context,
    namespace: sources.allNamespaces ? undefined : namespace,
    health: history.health(served?.object.metadata.namespace ?? namespace),
    workspaces,
    watchers,
  };
}

function sectionOf<T extends KubeObject & { status: { phase?: string } }, Item>(
  { objects, error }: Watched<T>,
  order: string[],
  onlyPhase: string | undefined,
  historyOf: (object: T) => Pick<Row<T, Item>, 'items' | 'error'>,
): Section<T, Item> {
  const byName = [...(objects?.values() ?? [])].sort((a, b) => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1));
  const groups = Map.groupBy(byName, ({ status }) => status.phase ?? order.at(-1));
  const matching = order
    .filter((phase) => !onlyPhase || phase === onlyPhase)
    .flatMap((phase) => groups.get(phase)?.map((object) => ({ object, phase })) ?? []);
  return {
    isLoaded: objects !== undefined,
    error,
    counts: order.flatMap((phase) => (groups.has(phase) ? { phase, count: groups.get(phase)!.length } : [])),
    rows: matching.slice(0, maxRows).map((row) => ({ ...row, ...historyOf(row.object) })),
    more: Math.max(matching.length - maxRows, 0),
  };
}

/** Transitions that wait for the database have no number yet, and come last. */
function transitionsOf(
  { metadata: { namespace, name, uid }, status: { transitions = [] } }: DevContainer,
  history: HistoryCache,
): { items: TransitionItem[]; error?: string } {
  const query = { namespace, path: `devcontainers/${name}/transitions`, uid, tail: maxItemsPerRow };
  const recorded = transitions.filter(({ seq }) => seq !== undefined);
  const { value, error } = history.tail<TransitionItem>(query, recorded, ({ seq }) => seq!);
  return { items: [...value, ...transitions.slice(recorded.length)].slice(-maxItemsPerRow), error };
}

/** A status counts an attempt as soon as it starts, and describes it once it has finished. */
function attemptsOf(
  { metadata: { namespace, name, uid }, status: { phase, run, attempts = 0, lastAttempt } }: Watcher,
  history: HistoryCache,
): { items: AttemptItem[]; error?: string } {
  const query = { namespace, path: `watchers/${name}/attempts`, uid, run, tail: maxItemsPerRow };
  const finished = lastAttempt ? [{ ...lastAttempt, finishedAt: lastAttempt.at }] : [];
  const { value, error } = history.tail<AttemptItem>(query, finished, ({ number }) => number);
  const isInProgress = !isVerdict(phase) && attempts > (lastAttempt?.number ?? 0);
  const inProgress = isInProgress ? [{ number: attempts, outcome: null, finishedAt: null, summary: null }] : [];
  return { items: [...value, ...inProgress].slice(-maxItemsPerRow), error };
}

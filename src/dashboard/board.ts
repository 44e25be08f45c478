/** Chooses what the page shows, and joins each object with its history. */
import type { DevContainer } from '../api/devcontainer.ts';
import type { Phase, Transition } from '../api/lifecycle.ts';
import type { RunPhase, Watcher } from '../api/watcher.ts';
import { keyOf, type KubeObject } from '../kube/objects.ts';
import type { attempt, Json } from '../server/answers.ts';
import type { Report } from '../server/health.ts';
import type { Followed } from './follow.ts';
import type { Answer, OperatorFeed } from './operator-feed.ts';

const maxRows = 50;
const maxSteps = 60;

/** Rows come in this order, so what needs attention is first. An object without a status is in the last phase. */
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
  /** Every namespace when unset. */
  namespace?: string;
  workspaces: Followed<DevContainer>;
  watchers: Followed<Watcher>;
  feed: OperatorFeed;
}

/** The phase that each section is narrowed to. */
export type Filter = { workspaces?: string; watchers?: string };

export type Change = Omit<Transition, 'from'>;
export type Try = Pick<Json<typeof attempt>, 'number' | 'outcome' | 'finishedAt' | 'summary'> & {
  observed?: object | null;
};

export interface Row<T, Step> {
  object: T;
  phase: string;
  steps: Step[];
  /** Why `steps` holds only what the status shows. */
  problem?: string;
}

export interface Section<T, Step> {
  isLoaded: boolean;
  problem?: string;
  counts: { phase: string; count: number }[];
  rows: Row<T, Step>[];
  /** How many more match than are shown. */
  more: number;
}

/** How one browser tab looks at the board. */
export interface Viewpoint {
  filter: Filter;
  /** The UIDs of the rows that are opened. */
  open: string[];
  now: Date;
}

export interface Board extends Viewpoint, Pick<Sources, 'context' | 'namespace'> {
  health: Answer<Report>;
  workspaces: Section<DevContainer, Change>;
  watchers: Section<Watcher, Try>;
}

export function boardOf({ feed, workspaces, watchers, ...scope }: Sources, viewpoint: Viewpoint): Board {
  const { filter } = viewpoint;
  return {
    ...scope,
    ...viewpoint,
    health: feed.health(),
    workspaces: sectionOf(workspaces, workspaceOrder, filter.workspaces, (it) => changesOf(it, feed)),
    watchers: sectionOf(watchers, watcherOrder, filter.watchers, (it) => triesOf(it, feed)),
  };
}

function sectionOf<T extends KubeObject & { status: { phase?: string } }, Step>(
  { objects, problem }: Followed<T>,
  order: string[],
  only: string | undefined,
  historyOf: (object: T) => Pick<Row<T, Step>, 'steps' | 'problem'>,
): Section<T, Step> {
  const byName = [...(objects?.values() ?? [])].sort((a, b) => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1));
  const groups = Map.groupBy(byName, ({ status }) => status.phase ?? order.at(-1));
  const matching = order
    .filter((phase) => !only || phase === only)
    .flatMap((phase) => groups.get(phase)?.map((object) => ({ object, phase })) ?? []);
  return {
    isLoaded: objects !== undefined,
    problem,
    counts: order.flatMap((phase) => (groups.has(phase) ? { phase, count: groups.get(phase)!.length } : [])),
    rows: matching.slice(0, maxRows).map((row) => ({ ...row, ...historyOf(row.object) })),
    more: Math.max(matching.length - maxRows, 0),
  };
}

/** The status has the newest transitions, also those that wait for the database, and the history the ones before. */
function changesOf({ metadata, status }: DevContainer, feed: OperatorFeed): { steps: Change[]; problem?: string } {
  const shown = status.transitions ?? [];
  const firstShown = shown[0]?.seq ?? Number.POSITIVE_INFINITY;
  if (!shown[0]?.from) return { steps: shown.slice(-maxSteps) };
  const { value, problem } = feed.tail<Change>(metadata, 'devcontainers/{name}/transitions', { tail: maxSteps });
  const earlier = value?.items.filter(({ id, seq }) => seq! < firstShown && !shown.some((it) => it.id === id)) ?? [];
  return { steps: [...earlier, ...shown].slice(-maxSteps), problem };
}

function triesOf({ metadata, status }: Watcher, feed: OperatorFeed): { steps: Try[]; problem?: string } {
  const { run, attempts, lastAttempt: last } = status;
  if (!attempts) return { steps: [] };
  const { value, problem } = feed.tail<Try>(metadata, 'watchers/{name}/attempts', { run, tail: maxSteps });
  const shown = last ? [{ ...last, finishedAt: last.at }] : [];
  return { steps: value?.items ?? shown, problem };
}

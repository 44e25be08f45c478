/** What `observe`, `decide` and `act` hand to each other. */
import type { Wait as WaitSettings } from '../../api/wait.ts';
import type { Evidence } from '../../api/watcher.ts';
import type { Wait } from '../../runtime/loop.ts';
import type { Progress } from '../../store/watchers.ts';
import type { StatusRuns } from './history/status-runs.ts';
import type { ProberState } from './probing/prober.ts';
import type { Verdict, Wanted } from './run/run.ts';

/** What earlier steps of the same reconcile have learned. */
export interface Facts {
  /** The `wait` of the namespace's ProjectConfig, read from the API server. */
  defaults: { wait?: WaitSettings };
  /** The API server has confirmed that the Watcher no longer exists. */
  isGone: boolean;
}

/** What is observed of every Watcher, also of one that was deleted. */
export interface ObservedRuns extends Partial<Facts> {
  /** The current run and its latest attempt. */
  progress?: Progress;
  prober?: ProberState;
  storeAvailable: boolean;
  /** The database has answered for the first time or after an outage, and may hold other runs than the journal. */
  needsMerge: boolean;
  /** The journal has changes that are not committed. */
  hasUncommitted: boolean;
}

export interface Observed extends ObservedRuns {
  wanted: Wanted;
  /** The Watcher has a deletion timestamp, and a finalizer holds it. */
  isDeleting: boolean;
  /** The runs in a status that another leader wrote, if the journal has yet to take them over. */
  inherited?: StatusRuns;
  /** The status cannot hold another unrecorded run. */
  isBacklogFull: boolean;
  /** The operator is shutting down, and starts no more attempts. */
  isDraining: boolean;
  /** Set after a change of leader or an outage, so that overdue attempts do not all start at once. */
  notBefore?: Date;
}

export type Action =
  | { do: 'adoptStatus'; runs: StatusRuns }
  | { do: 'mergeWithDatabase' }
  | { do: 'commit' }
  | { do: 'readDefaults' }
  | { do: 'beginRun'; wanted: Wanted; previousVerdict: Verdict }
  | { do: 'addEvidence'; evidence: Evidence }
  | { do: 'startProber' }
  | { do: 'stopProber' }
  | { do: 'openAttempt'; dueAt: Date }
  | { do: 'sendProbe' }
  | { do: 'finishAttempt' }
  | { do: 'abandonAttempt' }
  | { do: 'conclude'; verdict: Verdict }
  | { do: 'confirmGone' }
  | { do: 'retireRun'; verdict: Verdict };

export interface WatcherWait extends Wait {
  /** An edit or a rerun asks for a new run, which cannot begin until the backlog is recorded. */
  isRunPostponed?: boolean;
}

export type Step = Action | WatcherWait;

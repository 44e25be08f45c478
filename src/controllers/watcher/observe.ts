/** Reads the Watcher and its entry into the input of `decide`. It changes nothing. */
import type { Watcher } from '../../api/watcher.ts';
import type { Entry } from './entry.ts';
import { isBacklogFull, runsInStatus } from './history/status-runs.ts';
import { wantedBy } from './run/run.ts';
import type { Facts, Observed, ObservedRuns } from './step.ts';

interface OperatorState {
  storeAvailable: boolean;
  isDraining: boolean;
}

export function observe(watcher: Watcher, entry: Entry, operator: OperatorState, facts: Partial<Facts>): Observed {
  const { journal, notBefore } = entry;
  return {
    ...observeRuns(entry, operator.storeAvailable, facts),
    wanted: wantedBy(watcher),
    isDeleting: watcher.metadata.deletionTimestamp !== undefined,
    inherited: journal.mayLackRunsOf(watcher.status) ? runsInStatus(watcher) : undefined,
    isBacklogFull: isBacklogFull(journal.unrecordedRuns),
    isDraining: operator.isDraining,
    notBefore,
  };
}

export function observeRuns({ journal, prober }: Entry, storeAvailable: boolean, facts: Partial<Facts>): ObservedRuns {
  return {
    ...facts,
    progress: journal.current,
    prober: prober?.stateFor(journal.current),
    storeAvailable,
    needsMerge: journal.needsMerge,
    hasUncommitted: journal.hasUncommitted,
  };
}

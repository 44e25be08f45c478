import type { Ref } from '../../kube/objects.ts';
import type { RunJournal } from './history/run-journal.ts';
import type { Prober } from './probing/prober.ts';

/** What the leader keeps in memory for one Watcher. It outlives the Watcher until its last run is recorded. */
export interface Entry extends Ref {
  uid: string;
  journal: RunJournal;
  /** Exists while the current run has no verdict. */
  prober?: Prober;
  /** The earliest time for an attempt that was overdue after a change of leader or an outage. */
  notBefore?: Date;
  /** When the status was last written, on the monotonic clock. */
  publishedAt: number;
}

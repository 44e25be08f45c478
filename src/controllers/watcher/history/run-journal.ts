/** What the leader knows of one Watcher's runs, and which rows it has yet to commit. */
import { isVerdict, type WatcherStatus } from '../../../api/watcher.ts';
import type { Attempt, Run } from '../../../store/run-rows.ts';
import { saveRuns, type Progress, type RunHistory } from '../../../store/watchers.ts';
import { StoreUnavailable, type Writer } from '../../../store/writer.ts';
import { fingerprint, sameJson } from '../../../text.ts';
import { abandon, isOpen } from '../run/run.ts';
import { mergeRuns } from './merge.ts';
import { saysRecorded, type StatusRuns } from './status-runs.ts';

/** Hears of each new step once, and not of what was only loaded or merged. */
export interface Listener {
  progressed(before: Progress | undefined, after: Progress): void;
}

export class RunJournal {
  readonly #listener?: Listener;
  #current?: Progress;
  #recordedAttempt?: Attempt;
  /** What the database held when it was last loaded. Unset once that has been merged. */
  #loaded?: { stored?: RunHistory } = {};
  #hasMerged = false;
  /** Fingerprints of the statuses that hold nothing new: the one adopted or replaced last, and the one sent last. */
  #knownStatuses: string[] = [];
  readonly #uncommittedRuns = new Map<number, Run>();
  readonly #uncommittedAttempts = new Map<string, Attempt>();

  constructor(listener?: Listener) {
    this.#listener = listener;
  }

  get current(): Progress | undefined {
    return this.#current;
  }

  /** The latest attempt of the current run whose outcome is committed, so that the status may show it. */
  get recordedAttempt(): Attempt | undefined {
    return this.#recordedAttempt?.run === this.#current?.run.run ? this.#recordedAttempt : undefined;
  }

  /** The runs before the current one that have uncommitted changes, oldest first. */
  get unrecordedRuns(): Run[] {
    const earlier = [...this.#uncommittedRuns.values()].filter(({ run }) => run !== this.#current?.run.run);
    return earlier.sort((a, b) => a.run - b.run);
  }

  get hasUncommitted(): boolean {
    return this.#uncommittedRuns.size + this.#uncommittedAttempts.size > 0;
  }

  get needsMerge(): boolean {
    return this.#loaded !== undefined;
  }

  /** Whether a merge could overwrite a verdict or change the current run, and so must not rely on a stale status. */
  get differsFromDatabase(): boolean {
    const [theirs, ours] = [this.#loaded?.stored?.current.run, this.#current?.run];
    const hasOtherVerdict = isVerdict(theirs?.phase) && theirs?.phase !== ours?.phase;
    return theirs?.run !== ours?.run || hasOtherVerdict || this.unrecordedRuns.length > 0;
  }

  /** Whether a merge needs retired runs too, which a new leader does not load. */
  get needsAllStoredRuns(): boolean {
    const oldest = this.unrecordedRuns[0] ?? this.#current?.run;
    return oldest !== undefined && oldest.run < (this.#loaded?.stored?.current.run.run ?? Number.POSITIVE_INFINITY);
  }

  /**
   * Whether a status may hold runs that this journal lacks. Until the first merge, the status is the only source.
   * After it, a lagging cache can still deliver one in which the previous leader left unrecorded runs.
   */
  mayLackRunsOf(status: WatcherStatus): boolean {
    if (this.#hasMerged && this.#current && saysRecorded(status)) return false;
    return !this.#knownStatuses.includes(fingerprint(status));
  }

  /** Call this before a status is sent: the write can succeed although its reply is lost. */
  notePublishing(previous: WatcherStatus, next: WatcherStatus): void {
    if (!this.#hasMerged || !saysRecorded(next)) this.#knownStatuses = [fingerprint(previous), fingerprint(next)];
  }

  /** Replaces the runs known here with those of a status. What is dropped was never shown, and is decided again. */
  adopt({ status, earlier = [], current }: StatusRuns): void {
    this.#knownStatuses = [fingerprint(status)];
    this.#current = current;
    this.#recordedAttempt = current.last;
    this.#uncommittedRuns.clear();
    if (!saysRecorded(status)) for (const run of [...earlier, current.run]) this.#uncommittedRuns.set(run.run, run);
    this.#loaded ??= {};
  }

  load(stored: RunHistory | undefined): void {
    this.#loaded = { stored };
  }

  /** Merges what was loaded with what is known here, and marks whatever the database lacks as uncommitted. */
  merge(now: Date): void {
    const stored = this.#loaded?.stored;
    const known = this.#current && { earlier: this.unrecordedRuns, current: this.#current };
    this.#loaded = undefined;
    this.#hasMerged = true;
    if (!known && !stored) return;

    const { earlier = [], current } = known && stored ? mergeRuns(known, stored, now) : (known ?? stored)!;
    this.#uncommittedRuns.clear();
    if (known?.current.last) this.#uncommittedAttempts.delete(keyOf(known.current.last));
    for (const run of earlier) this.#uncommittedRuns.set(run.run, run);
    this.#markChanges(current, stored?.current);
    this.#current = current;

    const storedLast = stored?.current.last;
    if (storedLast === current.last) {
      if (storedLast?.outcome) this.#recordedAttempt = storedLast;
    } else if (isOpen(storedLast) && !this.#uncommittedAttempts.has(keyOf(storedLast))) {
      this.#uncommittedAttempts.set(keyOf(storedLast), abandon(storedLast, now));
    }
  }

  /** Makes this the current progress at once, and keeps it for the next commit. */
  write(progress: Progress): void {
    this.#markChanges(progress, this.#current);
    this.#listener?.progressed(this.#current, progress);
    this.#current = progress;
  }

  /**
   * Commits what has been written, together with `next`, which becomes current only if the commit succeeds.
   * This is how a Watcher fails closed: an attempt or a success that the database has not acknowledged never happened.
   */
  async commit(writer: Writer, next?: Progress): Promise<boolean> {
    const { run, last } = next ? changedRows(next, this.#current) : {};
    const runs = [...this.#uncommittedRuns.values(), ...(run ? [run] : [])];
    const attempts = [...this.#uncommittedAttempts.values(), ...(last ? [last] : [])];
    try {
      await writer.commit(saveRuns, { runs, attempts });
    } catch (error) {
      if (!(error instanceof StoreUnavailable)) throw error;
      return false;
    }
    this.#uncommittedRuns.clear();
    this.#uncommittedAttempts.clear();
    if (next) this.#listener?.progressed(this.#current, next);
    this.#current = next ?? this.#current;
    this.#recordedAttempt = [...attempts, this.#current?.last].findLast((it) => it?.outcome) ?? this.#recordedAttempt;
    return true;
  }

  #markChanges(progress: Progress, before: Progress | undefined): void {
    const { run, last } = changedRows(progress, before);
    if (run) this.#uncommittedRuns.set(run.run, run);
    if (last) this.#uncommittedAttempts.set(keyOf(last), last);
  }
}

/** The rows that differ. A waiting run's count is read from its attempts, so a new attempt does not rewrite the run. */
function changedRows({ run, last }: Progress, before: Progress | undefined): Partial<Progress> {
  const storedFields = (it: Run): unknown[] => [
    it.run,
    it.phase,
    it.reason,
    it.evidence,
    it.finishedAt?.getTime(),
    it.retiredAt?.getTime(),
    isVerdict(it.phase) && it.attempts,
  ];
  const isCountLost = run.attempts !== before?.run.attempts && run.attempts !== last?.number;
  const isSame =
    before !== undefined &&
    !isCountLost &&
    (run === before.run || sameJson(storedFields(run), storedFields(before.run)));
  return { run: isSame ? undefined : run, last: last === before?.last ? undefined : last };
}

function keyOf({ run, number }: Attempt): string {
  return `${run}/${number}`;
}

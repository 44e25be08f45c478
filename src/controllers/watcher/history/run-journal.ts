/** What the leader knows of one Watcher's runs, and which part of it the database has yet to hear. */
import { isVerdict } from '../../../api/watcher.ts';
import type { Attempt, Run } from '../../../store/run-rows.ts';
import { saveRuns, type Progress } from '../../../store/watchers.ts';
import { StoreUnavailable, type Writer } from '../../../store/writer.ts';
import { sameJson } from '../../../text.ts';
import { mergeEnded, resume } from './merge.ts';
import { abandon, isOpen } from '../run/run.ts';

/** Hears of each new step once, and not of what was only loaded or compared. */
export interface Listener {
  progressed(before: Progress | undefined, after: Progress): void;
}

export class RunJournal {
  readonly #listener?: Listener;
  #current?: Progress;
  #recordedAttempt?: Attempt;
  /** What the database held when it was last loaded, until that has been compared with what is known here. */
  #loaded?: { stored?: Progress } = {};
  readonly #runs = new Map<number, Run>();
  readonly #attempts = new Map<string, Attempt>();

  constructor(listener?: Listener) {
    this.#listener = listener;
  }

  get current(): Progress | undefined {
    return this.#current;
  }

  /** The newest finished attempt of the current run that is committed, and so may be shown. */
  get recordedAttempt(): Attempt | undefined {
    return this.#recordedAttempt?.run === this.#current?.run.run ? this.#recordedAttempt : undefined;
  }

  get isRecorded(): boolean {
    return this.#runs.size + this.#attempts.size === 0;
  }

  get needsComparing(): boolean {
    return this.#loaded !== undefined;
  }

  /** Whether the database and this journal are at different runs, or have different verdicts. */
  get disagrees(): boolean {
    const [theirs, ours] = [this.#loaded?.stored?.run, this.#current?.run];
    return theirs?.run !== ours?.run || (isVerdict(theirs?.phase) && theirs?.phase !== ours?.phase);
  }

  /** Whether this journal has a run, and the database no current one. */
  get isMissing(): boolean {
    return this.#current !== undefined && this.#loaded?.stored === undefined;
  }

  /** Begins from what a status shows. `isRecorded` is what that status said of itself. */
  adopt(shown: Progress, isRecorded: boolean): void {
    this.#current = shown;
    this.#recordedAttempt = shown.last;
    if (isRecorded) this.#runs.delete(shown.run.run);
    else this.#runs.set(shown.run.run, shown.run);
  }

  load(stored: Progress | undefined): void {
    this.#loaded = { stored };
  }

  /** Joins what was loaded with what is known, and notes whatever the database turns out to lack. */
  compare(now: Date): void {
    const [known, stored] = [this.#current, this.#loaded?.stored];
    this.#loaded = undefined;
    if (!known && !stored) return;
    const { current, ended } =
      known && stored ? resume(known, stored, now) : { current: (known ?? stored)!, ended: undefined };
    if (known) this.#runs.delete(known.run.run);
    if (known?.last) this.#attempts.delete(keyOf(known.last));
    if (ended) this.#runs.set(ended.run.run, mergeEnded(this.#runs.get(ended.run.run), ended.run));
    this.#note(current, stored);
    this.#current = current;
    if (stored) this.#respect(stored, now);
  }

  /** Leaves alone the runs that the database has closed, and ends an attempt of its that nobody else will. */
  #respect({ run, last }: Progress, now: Date): void {
    for (const number of this.#runs.keys()) if (number < run.run) this.#runs.delete(number);
    const isNewest = last === this.#current?.last;
    if (isNewest && last?.outcome) this.#recordedAttempt = last;
    if (!isNewest && isOpen(last) && !this.#attempts.has(keyOf(last)))
      this.#attempts.set(keyOf(last), abandon(last, now));
  }

  /** Makes this the current progress at once, and keeps it for the next commit. */
  write(progress: Progress): void {
    this.#note(progress, this.#current);
    this.#listener?.progressed(this.#current, progress);
    this.#current = progress;
  }

  /**
   * Commits what has been written, together with `next`. That becomes current only if the commit succeeds, which is
   * what makes a Watcher fail closed: an attempt or a success that the database has not acknowledged never happened.
   */
  async commit(writer: Writer, next?: Progress): Promise<boolean> {
    const { run, last } = next ? changes(next, this.#current) : {};
    const runs = [...this.#runs.values(), ...(run ? [run] : [])];
    const attempts = [...this.#attempts.values(), ...(last ? [last] : [])];
    if (runs.length + attempts.length === 0) return true;
    if (this.needsComparing) return false;
    try {
      await writer.commit(saveRuns, { runs, attempts });
    } catch (error) {
      if (!(error instanceof StoreUnavailable)) throw error;
      return false;
    }
    this.#runs.clear();
    this.#attempts.clear();
    if (next) this.#listener?.progressed(this.#current, next);
    this.#current = next ?? this.#current;
    this.#recordedAttempt = [...attempts, this.#current?.last].findLast((it) => it?.outcome) ?? this.#recordedAttempt;
    return true;
  }

  #note(progress: Progress, before: Progress | undefined): void {
    const { run, last } = changes(progress, before);
    if (run) this.#runs.set(run.run, run);
    if (last) this.#attempts.set(keyOf(last), last);
  }
}

/** The rows that differ. While a run waits, its count is read from its attempts, so that alone rewrites nothing. */
function changes({ run, last }: Progress, before: Progress | undefined): Partial<Progress> {
  const essence = (it: Run): unknown[] => [
    it.run,
    it.phase,
    it.reason,
    it.evidence,
    it.retiredAt?.getTime(),
    isVerdict(it.phase) && it.attempts,
  ];
  const isCountLost = run.attempts !== before?.run.attempts && run.attempts !== last?.number;
  const isSame =
    before !== undefined && !isCountLost && (run === before.run || sameJson(essence(run), essence(before.run)));
  return { run: isSame ? undefined : run, last: last === before?.last ? undefined : last };
}

function keyOf({ run, number }: Attempt): string {
  return `${run}/${number}`;
}

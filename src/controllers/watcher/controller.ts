/** Drives Watchers: observe, decide, record, act, and last the status. Probes run beside the queue, not in it. */
import { setTimeout as sleep } from 'node:timers/promises';
import { projectConfigName, type ProjectConfig } from '../../api/project-config.ts';
import { isVerdict, type Watcher } from '../../api/watcher.ts';
import type { Informer } from '../../kube/informer.ts';
import { keyOf, type Ref } from '../../kube/objects.ts';
import { RateLimiter } from '../../runtime/rate-limiter.ts';
import { Controller, type ControllerContext } from '../../runtime/controller.ts';
import { StaleCache } from '../../runtime/loop.ts';
import { Entries } from '../../runtime/entries.ts';
import type { Database } from '../../store/database.ts';
import { findLastRuns, loadCurrentRuns, type Progress } from '../../store/watchers.ts';
import type { Writer } from '../../store/writer.ts';
import { RunJournal, type Listener } from './history/run-journal.ts';
import { decide, type Step } from './decide.ts';
import { Prober, type ProberTools } from './probing/prober.ts';
import { problemOf } from './problem.ts';
import { isAhead, shownIn, spreadOut } from './history/merge.ts';
import {
  abandon,
  begin,
  conclude,
  deleted,
  finishAttempt,
  isOpen,
  openAttempt,
  retire,
  superseded,
} from './run/run.ts';
import { wantedBy, type Wanted } from './run/run.ts';
import { isMereProgress, saysRecorded, showsProgress, statusOf } from './status.ts';
import { FairSemaphore } from '../../runtime/fair-semaphore.ts';

export interface Dependencies extends ControllerContext, Omit<ProberTools, 'slots'> {
  watchers: Informer<Watcher>;
  projects: Informer<ProjectConfig>;
  database: Database;
  writer: Writer;
  observer: Listener;
}

interface Entry {
  journal: RunJournal;
  /** Belongs to the current run, and goes when that ends. */
  live?: { run: number; prober: Prober; problem?: string };
  notBefore?: Date;
  shownAt: number;
}

/** All Watchers together write this many statuses a second to show mere progress, and each at most one. */
const progressPerSecond = 20;
const progressGapMs = 1000;
/** On shutdown, a probe gets this long to finish before it is left to be abandoned. */
const drainMs = 400;

export class WatcherController extends Controller<Watcher> {
  readonly #deps: Dependencies;
  readonly #entries = new Entries<Entry>();
  readonly #rateLimiter = new RateLimiter(progressPerSecond, (key) => this.queue.add(key));
  readonly #slots = new FairSemaphore({ total: 5000, perGroup: 1000 });
  #isDraining = false;

  constructor(deps: Dependencies) {
    super(deps, deps.watchers, 512);
    this.#deps = deps;
    deps.leadership.signal.addEventListener('abort', () => {
      for (const entry of this.#entries.all()) endProbing(entry);
    });
  }

  override async recover(): Promise<void> {
    const stored = await this.#deps.database.use(loadCurrentRuns);
    for (const { journal } of this.#entries.all()) journal.load(undefined);
    for (const progress of stored) this.#entry(progress.run).journal.load(progress);
  }

  override async stop(): Promise<void> {
    this.#isDraining = true;
    const probes = [...this.#entries.all()].flatMap(({ live }) => live?.prober.sent?.done ?? []);
    await Promise.race([Promise.all(probes), sleep(drainMs, undefined, { ref: false })]);
    await Promise.race([this.queue.idle(), sleep(drainMs / 2, undefined, { ref: false })]);
    await super.stop();
  }

  protected override otherKeys(): Iterable<string> {
    return this.#entries.keys();
  }

  protected async reconcile(ref: Ref): Promise<Date | undefined> {
    const { writer } = this.#deps;
    const watcher = this.objects.get(ref);
    for (const [uid, entry] of this.#entries.others(keyOf(ref), watcher?.metadata.uid))
      await this.#close(ref, uid, entry);
    if (!watcher) return undefined;

    const entry = this.#entry(watcher.metadata);
    const { journal } = entry;
    // Until the database has been heard, the status is the only witness, and the cached one may have been old.
    const shown = journal.needsComparing || !journal.current ? shownIn(watcher) : undefined;
    if (shown && isAhead(shown, journal.current)) journal.adopt(shown, saysRecorded(watcher.status));
    const wanted = wantedBy(watcher);
    for (;;) {
      if (writer.available && journal.needsComparing) await this.#compare(watcher, entry);
      const step = this.#decide(watcher, wanted, entry);
      if (step.do !== 'wait') {
        await this.#take(step, wanted, entry);
      } else if (journal.isRecorded || !writer.available) {
        const showAt = await this.#show(watcher, entry);
        return showAt && (!step.until || showAt < step.until) ? showAt : step.until;
      } else {
        await journal.commit(writer);
      }
    }
  }

  async #compare(watcher: Watcher, entry: Entry): Promise<void> {
    const { journal } = entry;
    if (journal.disagrees) await this.confirmCurrent(watcher);
    // A restore of the cluster can bring back a Watcher that was recorded as deleted.
    if (journal.isMissing)
      journal.load(await this.#deps.writer.commit(findLastRuns, watcher.metadata.uid).catch(retry));
    journal.compare(new Date());
    entry.notBefore = journal.current && spreadOut(journal.current, Math.random(), new Date());
  }

  #decide({ metadata }: Watcher, wanted: Wanted, entry: Entry): Step {
    const progress = entry.journal.current;
    const run = progress && !isVerdict(progress.run.phase) ? progress.run : undefined;
    if (entry.live && entry.live.run !== run?.run) endProbing(entry);
    if (run && !entry.live) {
      const prober = new Prober({ ...this.#deps, slots: this.#slots }, () => this.queue.add(keyOf(metadata)));
      entry.live = { run: run.run, prober, problem: problemOf(run) };
    }
    const { prober, problem } = entry.live ?? {};
    const step = decide(
      {
        wanted,
        isDeleting: metadata.deletionTimestamp !== undefined,
        progress,
        problem,
        probe: prober?.stateOf(progress?.last),
        storeAvailable: this.#deps.writer.available,
        changeDueAt: prober?.changeDueAt,
        notBefore: entry.notBefore,
      },
      new Date(),
    );
    // A run that was taken over follows its target from now on, not only from its next attempt.
    if (run && step.do === 'wait') prober!.open(run);
    return (step.do === 'attempt' || step.do === 'send') && this.#isDraining ? { do: 'wait' } : step;
  }

  async #take(step: Exclude<Step, { do: 'wait' }>, wanted: Wanted, entry: Entry): Promise<void> {
    const { writer, projects } = this.#deps;
    const { journal, live } = entry;
    const progress = journal.current!;
    const now = new Date();
    switch (step.do) {
      case 'begin': {
        const project = projects.get({ namespace: wanted.namespace, name: projectConfigName });
        if (journal.current) journal.write(retire(progress, superseded, now));
        journal.write(begin(wanted, journal.current?.run, project?.spec.wait, now));
        entry.notBefore = undefined;
        return this.#tell(journal.current!, 'run started');
      }
      case 'addEvidence':
        return journal.write({ ...progress, run: { ...progress.run, evidence: step.evidence } });
      case 'takeAnswer': {
        const { finding, at } = live!.prober.sent!.answer!;
        live!.prober.sent = undefined;
        return journal.write({ ...progress, last: finishAttempt(progress.last!, finding, at) });
      }
      case 'abandon':
        journal.write({ ...progress, last: abandon(progress.last!, now) });
        return this.#tell(progress, 'abandoned an attempt whose answer was lost');
      case 'attempt':
        if (await journal.commit(writer, openAttempt(progress, step.dueAt, now))) live!.prober.send(progress.run);
        else live!.prober.unsent = progress.run.attempts + 1;
        return;
      case 'send':
        return live!.prober.send(progress.run);
      case 'conclude': {
        const ended = conclude(progress, step.verdict, now);
        // `decide` reaches only negative verdicts while the database is down, and those may be shown first.
        if (!writer.available) journal.write(ended);
        else if (!(await journal.commit(writer, ended))) return;
        return this.#tell(ended, 'verdict');
      }
    }
  }

  /** Publishes the status, or answers when to try again. */
  async #show(watcher: Watcher, entry: Entry): Promise<Date | undefined> {
    const { journal } = entry;
    const { run } = journal.current!;
    const key = keyOf(run);
    const awaitsStore = !journal.isRecorded || (!this.#deps.writer.available && !isVerdict(run.phase));
    const shown = { run, attempt: journal.recordedAttempt, awaitsStore };
    if (isMereProgress(watcher, run)) {
      if (showsProgress(watcher.status, shown)) return undefined;
      const waitMs = entry.shownAt + progressGapMs - performance.now();
      if (waitMs > 0) return new Date(Date.now() + waitMs);
      if (!this.#rateLimiter.take(key)) return undefined;
    }
    this.#rateLimiter.leave(key);
    await this.publish(watcher, statusOf(watcher, shown, new Date()));
    entry.shownAt = performance.now();
    return undefined;
  }

  /** Ends the run of a Watcher that is gone. While the database is down, the entry waits for it. */
  async #close(ref: Ref, uid: string, entry: Entry): Promise<void> {
    const { journal } = entry;
    const { writer } = this.#deps;
    if (!this.objects.covers(ref.namespace)) return this.#entries.delete(keyOf(ref), uid);
    await this.confirmGone(ref, uid);
    const wasProbing = entry.live?.prober.sent !== undefined;
    endProbing(entry);
    this.#rateLimiter.leave(keyOf(ref));
    if (writer.available && journal.needsComparing) journal.compare(new Date());
    if (journal.current && !journal.current.run.retiredAt) {
      const { run, last } = journal.current;
      journal.write(
        retire({ run, last: isOpen(last) && !wasProbing ? abandon(last, new Date()) : last }, deleted, new Date()),
      );
      this.#tell(journal.current, 'closed the run of a deleted Watcher');
    }
    if ((await journal.commit(writer)) && !journal.needsComparing) this.#entries.delete(keyOf(ref), uid);
  }

  #entry({ uid, ...ref }: Ref & { uid: string }): Entry {
    const create = (): Entry => ({ journal: new RunJournal(this.#deps.observer), shownAt: Number.NEGATIVE_INFINITY });
    return this.#entries.getOrCreate(keyOf(ref), uid, create);
  }

  #tell({ run }: Progress, message: string): void {
    this.logFor(run, { uid: run.uid, run: run.run, phase: run.phase, reason: run.reason }).info(message);
  }
}

/** The writer has logged the outage, and the reconcile is repeated without a warning of its own. */
function retry(): never {
  throw new StaleCache();
}

function endProbing(entry: Entry): void {
  entry.live?.prober.close();
  entry.live = undefined;
}

/** Reconciles Watchers: runs the shared loop, then writes the status. Probes run beside the queue and wake it. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProjectConfig } from '../../api/project-config.ts';
import type { Watcher } from '../../api/watcher.ts';
import type { Informer } from '../../kube/informer.ts';
import { keyOf, type Ref } from '../../kube/objects.ts';
import { Controller, type ControllerContext } from '../../runtime/controller.ts';
import { Entries } from '../../runtime/entries.ts';
import { FairSemaphore } from '../../runtime/fair-semaphore.ts';
import { converge, earliest } from '../../runtime/loop.ts';
import { RateLimiter } from '../../runtime/rate-limiter.ts';
import type { Database } from '../../store/database.ts';
import { loadCurrentRuns } from '../../store/watchers.ts';
import type { Writer } from '../../store/writer.ts';
import { act, type ActContext } from './act.ts';
import { decide, decideDeleted } from './decide.ts';
import type { Entry } from './entry.ts';
import { RunJournal, type Listener } from './history/run-journal.ts';
import { observe, observeRuns } from './observe.ts';
import type { ProberTools } from './probing/prober.ts';
import { changeInStatus, statusOf, type StatusInput } from './status.ts';
import type { Facts, Observed, ObservedRuns, Step } from './step.ts';

interface Dependencies extends ControllerContext, Omit<ProberTools, 'probeSlots' | 'wake'> {
  watchers: Informer<Watcher>;
  projects: Informer<ProjectConfig>;
  database: Database;
  writer: Writer;
  reporter: Listener;
}

/** Limits on status writes that only show progress: for all Watchers together, and for each. */
const progressWritesPerSecond = 20;
const progressIntervalMs = 1000;
/** At shutdown, how long probes in flight may take before the next leader has to abandon their attempts. */
const drainMs = 5000;
/** At shutdown, how long queued reconciles may take to commit. */
const flushMs = 250;

export class WatcherController extends Controller<Watcher> {
  readonly #deps: Dependencies;
  readonly #proberTools: ProberTools;
  readonly #entries = new Entries<Entry>();
  readonly #progressWrites = new RateLimiter(progressWritesPerSecond, (key) => this.queue.add(key));
  #isDraining = false;

  constructor(deps: Dependencies) {
    super(deps, deps.watchers, 512);
    this.#deps = deps;
    const probeSlots = new FairSemaphore({ total: 5000, perGroup: 1000 });
    this.#proberTools = { ...deps, probeSlots, wake: (ref) => this.queue.add(keyOf(ref)) };
    deps.leadership.signal.addEventListener('abort', () => {
      for (const { prober } of this.#entries.all()) prober?.stop();
    });
  }

  override async recover(): Promise<void> {
    const stored = await this.#deps.database.use(loadCurrentRuns);
    for (const { journal } of this.#entries.all()) journal.load(undefined);
    for (const current of stored) this.#entryOf(current.run).journal.load({ current });
  }

  /** Starts no more attempts, and waits for those in flight. Everything else goes on until `stop`. */
  async drain(): Promise<void> {
    if (this.#deps.leadership.signal.aborted) return;
    this.#isDraining = true;
    const atMost = (ms: number, work: Promise<unknown>): Promise<unknown> =>
      Promise.race([work, sleep(ms, undefined, { ref: false })]);
    await atMost(flushMs, this.queue.idle());
    const probes = [...this.#entries.all()].flatMap(({ prober }) => prober?.inFlight ?? []);
    if (probes.length === 0) return;
    this.#deps.log.info({ attempts: probes.length }, 'waiting for the attempts in flight');
    await atMost(drainMs, Promise.all(probes));
    await atMost(flushMs, this.queue.idle());
  }

  protected override otherKeys(): Iterable<string> {
    return this.#entries.keys();
  }

  protected async reconcile(ref: Ref): Promise<Date | undefined> {
    const { writer } = this.#deps;
    const watcher = this.objects.get(ref);
    for (const [, entry] of this.#entries.others(keyOf(ref), watcher?.metadata.uid)) await this.#closeDeleted(entry);
    if (!watcher) return undefined;

    const entry = this.#entryOf(watcher.metadata);
    const context = this.#contextFor(entry, () => this.confirmCurrent(watcher));
    const { observed, wait } = await converge<Observed, Step, Facts>({
      observe: (facts) =>
        observe(watcher, entry, { storeAvailable: writer.available, isDraining: this.#isDraining }, facts),
      decide,
      act: (step, seen) => act(step, seen, context),
    });
    const { recordedAttempt, unrecordedRuns } = entry.journal;
    const retryAt = await this.#publishStatus(watcher, entry, { observed, wait, recordedAttempt, unrecordedRuns });
    return earliest(wait.until, retryAt);
  }

  /** Ends the last run of a deleted Watcher. While the database is down, the entry stays and waits for it. */
  async #closeDeleted(entry: Entry): Promise<void> {
    const key = keyOf(entry);
    if (!this.objects.covers(entry.namespace)) return this.#entries.delete(key, entry.uid);
    const context = this.#contextFor(entry, () => this.confirmGone(entry, entry.uid));
    const { observed } = await converge<ObservedRuns, Step, Facts>({
      observe: (facts) => observeRuns(entry, this.#deps.writer.available, facts),
      decide: decideDeleted,
      act: (step, seen) => act(step, seen, context),
    });
    this.#progressWrites.leave(key);
    if (!observed.hasUncommitted && !observed.needsMerge) this.#entries.delete(key, entry.uid);
  }

  /** Resolves with the time to try again if the write has to wait for the rate limit. */
  async #publishStatus(watcher: Watcher, entry: Entry, input: StatusInput): Promise<Date | undefined> {
    const key = keyOf(entry);
    const change = changeInStatus(watcher, input);
    if (change === 'none') return undefined;
    if (change === 'progress') {
      const waitMs = entry.publishedAt + progressIntervalMs - performance.now();
      if (waitMs > 0) return new Date(Date.now() + waitMs);
      if (!this.#progressWrites.take(key)) return undefined;
    }
    this.#progressWrites.leave(key);
    const status = statusOf(watcher, input, new Date());
    entry.journal.notePublishing(watcher.status, status);
    await this.publish(watcher, status);
    entry.publishedAt = performance.now();
    return undefined;
  }

  #contextFor(entry: Entry, confirmCache: () => Promise<void>): ActContext {
    const { writer, projects } = this.#deps;
    const log: ActContext['log'] = (fields) => this.logFor(entry, fields);
    return { entry, writer, projects, proberTools: this.#proberTools, log, confirmCache };
  }

  #entryOf({ uid, namespace, name }: Ref & { uid: string }): Entry {
    return this.#entries.getOrCreate(keyOf({ namespace, name }), uid, () => {
      const journal = new RunJournal(this.#deps.reporter);
      return { uid, namespace, name, journal, publishedAt: Number.NEGATIVE_INFINITY };
    });
  }
}

/** Drives DevContainers: observe, decide, record, act, and last the status. */
import type { DevContainer } from '../../api/devcontainer.ts';
import type { Informer } from '../../kube/informer.ts';
import { controllerOf, keyOf, type KubeObject, type Ref } from '../../kube/objects.ts';
import { RateLimiter } from '../../runtime/rate-limiter.ts';
import type { Cause } from '../../runtime/conditions.ts';
import { Controller, type ControllerContext } from '../../runtime/controller.ts';
import { StaleCache } from '../../runtime/loop.ts';
import { sameJson } from '../../text.ts';
import { act, type Cluster } from './act.ts';
import { tidyUp } from './cleanup.ts';
import { decide } from './decide.ts';
import { explain } from '../../workspace/readiness/explain.ts';
import type { Entry, Journal } from './history/journal.ts';
import { nameLabel } from '../../workspace/labels.ts';
import { AdmissionQueue } from './admission-queue.ts';
import { observe, podRefOf, type Caches } from './observe.ts';
import { helperLabel } from '../../workspace/preparation/helper-pods.ts';
import { agreeInEssence, signalFailure, statusOf } from './status.ts';
import { enter, nextLook, type Note, type Observed, type Rest, type Step } from './step.ts';
import { extendTrail, isRecorded } from './history/transitions.ts';
import { HealthMonitor } from './monitor/health-monitor.ts';
import type { MonitorTarget } from './monitor/target.ts';

export interface Dependencies extends ControllerContext, Cluster, Caches {
  observer: { entered(entry: Entry): void };
  devContainers: Informer<DevContainer>;
  journal: Journal;
}

/** All DevContainers together spend this many requests a second on their place in line and on why they are slow. */
const detailsPerSecond = 20;
/** The longest honest way from one rest to the next is much shorter. */
const maxSteps = 20;

const deleted = enter('deleted', 'Deleted', 'The DevContainer was deleted.');
const expired = enter('deleted', 'Expired', 'Its ttl had passed.');

export class DevContainerController extends Controller<DevContainer> {
  readonly #deps: Dependencies;
  readonly #wake = (key: string): void => this.queue.add(key);
  readonly #admission = new AdmissionQueue(this.#wake);
  readonly #rateLimiter = new RateLimiter(detailsPerSecond, this.#wake);
  readonly #monitor: HealthMonitor;

  constructor(deps: Dependencies) {
    super(deps, deps.devContainers, 64);
    this.#deps = deps;
    this.#monitor = new HealthMonitor(deps.client, deps.leadership, this.#wake);
    const { signal } = deps.leadership;
    const onChild = ({ metadata: { namespace, labels, deletionTimestamp } }: KubeObject): void => {
      // The end of a pod is the second half of somebody's stop or restart.
      const priority = deletionTimestamp ? 'urgent' : 'normal';
      if (labels?.[nameLabel]) this.queue.add(keyOf({ namespace, name: labels[nameLabel] }), priority);
      // Any workspace of the namespace may be waiting for this build.
      if (labels?.[helperLabel] === 'build') this.reconcileNamespace(namespace);
    };
    // A DevContainer can come and go before it is first reconciled, after a status has put it in line.
    deps.devContainers.onChange(({ metadata }, previous) => {
      const gone = previous?.metadata ?? metadata;
      if (this.objects.get(gone)?.metadata.uid !== gone.uid) this.#forget(gone);
    }, signal);
    deps.pods.onChange(onChild, signal);
    deps.volumes.onChange(onChild, signal);
    // Somebody may be waiting for the pool to exist.
    deps.pools.onChange(
      (pool, previous) =>
        previous?.metadata.generation === pool.metadata.generation || this.reconcileNamespace(pool.metadata.namespace),
      signal,
    );
    deps.projects.onChange(({ metadata }) => this.reconcileNamespace(metadata.namespace), signal);
  }

  override recover(): Promise<void> {
    return this.#deps.journal.load();
  }

  /** Every place that is held must be known before the first is given out. The database may know more than a status. */
  override start(): void {
    for (const { metadata, status } of this.objects.list()) this.#admission.join(metadata, status.phase, status.ticket);
    for (const entry of this.#deps.journal.entries.all())
      this.#admission.join(entry, entry.storedPhase, entry.storedTicket);
    super.start();
  }

  protected override otherKeys(): string[] {
    const children = [...this.#deps.pods.list(), ...this.#deps.volumes.list()].flatMap(
      ({ metadata: { namespace, labels } }) =>
        labels?.[nameLabel] ? keyOf({ namespace, name: labels[nameLabel] }) : [],
    );
    return [...this.#deps.journal.entries.keys(), ...children];
  }

  protected async reconcile(ref: Ref): Promise<Date | undefined> {
    const { journal } = this.#deps;
    const object = this.objects.get(ref);
    for (const [, entry] of journal.entries.others(keyOf(ref), object?.metadata.uid)) await this.#close(entry);
    if (!object) return tidyUp(ref, this.#deps, this.logFor(ref));

    const entry = journal.open(object);
    // Foreground deletion: the garbage collector is removing the children, and none may come back.
    if (object.metadata.deletionTimestamp) {
      this.#monitor.forget(entry.uid);
      // Somebody's finalizer may hold it for long, and it will never take its turn.
      if (entry.transitions.at(-1)?.to === 'queued') this.#admission.settle(entry, 'deleted');
      return undefined;
    }
    const leftover = this.#deps.pods.get(ref);
    // Somebody else's pod under this name may also mean that the cached DevContainer is the one that is out of date.
    if (leftover && controllerOf(leftover)?.uid !== entry.uid) await this.confirmCurrent(object);
    if (journal.differs(entry)) {
      await this.confirmCurrent(object);
      await journal.record(entry);
      this.logFor(ref, { phase: entry.transitions.at(-1)?.to }).info('brought status and history into step');
    }
    return this.#converge(object, entry);
  }

  async #converge(object: DevContainer, entry: Entry): Promise<Date | undefined> {
    const { journal, leadership } = this.#deps;
    let answer: Step | undefined;
    for (let steps = 0; steps < maxSteps; steps++) {
      const observed = await observe(object, entry, this.#deps);
      // Nothing is awaited from here until a step is noted, so the place that it is given is still free.
      this.#admission.join(entry, observed.phase, observed.memory.ticket);
      Object.assign(observed, this.#monitor.readingsOf(monitorTargetOf(observed)), {
        standing: this.#admission.standing(entry, observed.maxRunning),
      });
      const step = answer ?? decide(observed, new Date());
      answer = undefined;
      if (needsFreshCaches(step, entry)) {
        const { isInherited } = entry;
        await this.#confirm(object, entry);
        // Its place may have gone to another meanwhile.
        if (isInherited) continue;
      }
      if (step.do === 'enter' || step.do === 'remember') {
        this.#note(entry, step);
        continue;
      }
      await journal.record(entry);
      // The database had more than it was known to have, so the decision rested on an old phase.
      if (entry.transitions.at(-1)?.to !== observed.phase) continue;
      if (step.do === 'wait') {
        await this.#show(object, entry, observed, step);
        this.#admission.settle(entry, observed.phase);
        this.#monitor.follow(monitorTargetOf(observed));
        return step.until ?? this.#unwatched(observed);
      }
      if (step.do === 'freeze' || step.do === 'thaw') {
        object = await this.publish(
          object,
          statusOf(observed, entry.transitions, signalFailure(object), object.status, new Date()),
        );
      }
      if (step.do === 'expire') entry.expired = true;
      leadership.check();
      const acting = (): Promise<Step | undefined> => act(step, observed, this.#deps);
      // Pods are most of what a fleet asks of the API server, which would be slow for all if it had them at once.
      answer = await (step.do === 'createPod' ? this.inTurn(entry, acting) : acting());
    }
    throw new StaleCache();
  }

  async #show(object: DevContainer, { transitions }: Entry, observed: Observed, rest: Rest): Promise<void> {
    const statusWith = (waiting?: Cause): DevContainer['status'] =>
      statusOf(observed, transitions, waiting, object.status, new Date());
    const status = statusWith(rest.waiting);
    const key = keyOf(object.metadata);
    const costsRequest = rest.askEventsOf ?? (observed.phase === 'queued' && !sameJson(object.status, status));
    if (costsRequest && agreeInEssence(object.status, status) && !this.#rateLimiter.take(key)) return;
    this.#rateLimiter.leave(key);
    await this.publish(object, rest.askEventsOf ? statusWith(await explain(this.#deps.client, rest)) : status);
  }

  async #confirm(object: DevContainer, entry: Entry): Promise<void> {
    const cached = this.#deps.pods.get(podRefOf(this.#deps, entry));
    const [live] = await Promise.all([
      cached && this.#deps.pods.readLive(cached.metadata),
      this.confirmCurrent(object),
    ]);
    if (live?.metadata.resourceVersion !== cached?.metadata.resourceVersion) throw new StaleCache();
    entry.isInherited = false;
  }

  #note(entry: Entry, note: Note): void {
    entry.memory = { ...entry.memory, ...note.memory };
    if (note.do === 'remember') return;
    const from = entry.transitions.at(-1)?.to;
    entry.transitions = extendTrail(entry.uid, entry.transitions, note.to, note.cause, new Date());
    this.logFor(entry, { uid: entry.uid, phase: note.to, from, reason: note.cause.reason }).info('transition');
    this.#admission.join(entry, note.to, entry.memory.ticket);
    this.#deps.observer.entered(entry);
  }

  #forget(gone: Ref & { uid: string }): void {
    this.#admission.settle(gone, 'deleted');
    this.#monitor.forget(gone.uid);
    this.#rateLimiter.leave(keyOf(gone));
  }

  /** A pod whose labels were removed sends no more events, so it is looked at regularly. */
  #unwatched({ pod, since }: Observed): Date | undefined {
    return pod && !this.#deps.pods.get(pod.metadata) ? nextLook(since, new Date()) : undefined;
  }

  /** Ends the history of a DevContainer that is gone. While the database is down, the entry waits for it. */
  async #close(entry: Entry): Promise<void> {
    const { journal } = this.#deps;
    const phase = (): string | undefined => entry.transitions.at(-1)?.to;
    if (phase() !== 'deleted') {
      if (!this.objects.covers(entry.namespace)) return journal.entries.delete(keyOf(entry), entry.uid);
      await this.confirmGone(entry, entry.uid);
      journal.recall(entry);
      this.#forget(entry);
      await journal.record(entry);
      if (phase() && phase() !== 'deleted') this.#note(entry, entry.expired ? expired : deleted);
    }
    await journal.record(entry);
    const isClosed = phase() ? isRecorded(entry.transitions) : !entry.storedId;
    if (isClosed) journal.entries.delete(keyOf(entry), entry.uid);
  }
}

function monitorTargetOf({ owner, phase, pod, memory, settings }: Observed): MonitorTarget {
  const { health, idleTimeout, state } = settings;
  const isUp = (phase === 'running' || phase === 'degraded') && state === 'running' && !memory.processes;
  return { owner, pod: isUp ? pod : undefined, health, idleTimeout, recordedFailures: memory.healthFailures };
}

/** News of what the garbage collector does to the children can arrive before news of the deletion that caused it. */
function needsFreshCaches(step: Step, { isInherited }: Entry): boolean {
  const undoesCollection = step.do === 'setVolumeOwners' || (step.do === 'enter' && step.cause.reason === 'PodLost');
  return undoesCollection || (isInherited === true && step.do !== 'wait');
}

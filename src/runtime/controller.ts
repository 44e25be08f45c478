/** What every controller shares: a queue of keys fed by informers, a limit on requests, and the writing of statuses. */
import type { Logger } from 'pino';
import { isStatusCurrent } from '../api/staleness.ts';
import { messageOf } from '../errors.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Informer } from '../kube/informer.ts';
import type { Leadership } from '../kube/leadership.ts';
import { LimitedClient } from '../kube/limited-client.ts';
import { keyOf, refOf, type KubeObject, type Ref } from '../kube/objects.ts';
import { hasCode } from '../kube/transport.ts';
import { sameJson } from '../text.ts';
import { StaleCache } from './loop.ts';
import { WorkQueue, type Priority } from './work-queue.ts';

/** What a controller is given when this replica becomes the leader. The controller ends with that leadership. */
export interface ControllerContext {
  client: KubeClient;
  leadership: Leadership;
  log: Logger;
}

/** For each controller and priority: in all, and for one namespace. */
const maxRequests = { total: 48, perGroup: 16 };

type Reconciled = KubeObject & { status: { observedGeneration: number } };

export abstract class Controller<T extends Reconciled> {
  protected readonly queue: WorkQueue;
  protected readonly objects: Informer<T>;
  readonly #log: Logger;
  readonly #clients: Record<Priority, KubeClient>;

  constructor({ client, leadership, log }: ControllerContext, objects: Informer<T>, workersPerNamespace: number) {
    this.#log = log;
    this.#clients = {
      urgent: new LimitedClient(client, leadership, maxRequests),
      normal: new LimitedClient(client, leadership, maxRequests),
    };
    this.objects = objects;
    this.queue = new WorkQueue({
      concurrency: 4 * workersPerNamespace,
      perNamespace: workersPerNamespace,
      reconcile: (key) => this.reconcile(refOf(key)),
      onError: (key, error) => {
        // A conflict or a missing object means that somebody else wrote; their change is on its way to the cache.
        if (error instanceof StaleCache || hasCode(error, 404, 409) || leadership.signal.aborted) return;
        this.logFor(refOf(key)).warn({ error: messageOf(error) }, 'reconcile failed; retrying');
      },
    });
    objects.onChange((object, previous) => {
      // Somebody is waiting for the effect of an edit, so it does not queue behind a fleet that is being created.
      const isEdit = previous !== undefined && previous.metadata.generation !== object.metadata.generation;
      this.queue.add(keyOf(object.metadata), isEdit ? 'urgent' : 'normal');
    }, leadership.signal);
  }

  /** Loads what the database holds. Called when the database first answers this leader, and after each outage. */
  async recover(): Promise<void> {}

  /** Brings one name up to date, from current state alone. Resolves with the time of the next reconcile, if any. */
  protected abstract reconcile(ref: Ref): Promise<Date | undefined>;

  /** The keys that need a reconcile although the cache may hold no object for them. */
  protected otherKeys(): Iterable<string> {
    return [];
  }

  get backlog(): { kind: string; depth: number } {
    return { kind: this.objects.kind.kind, depth: this.queue.depth };
  }

  start(): void {
    this.reconcileAll();
    this.queue.start();
  }

  stop(): Promise<void> {
    return this.queue.stop();
  }

  /** Objects whose status is out of date go first, in the order of their creation, which matters under maxRunning. */
  reconcileAll(): void {
    const rank = (object: T): number => Number(isStatusCurrent(this.objects.kind.kind, object));
    const inOrder = this.objects.list().sort((a, b) => rank(a) - rank(b) || byCreation(a, b));
    for (const object of inOrder) this.queue.add(keyOf(object.metadata));
    for (const key of this.otherKeys()) this.queue.add(key);
  }

  protected reconcileNamespace(namespace: string): void {
    for (const { metadata } of this.objects.list())
      if (metadata.namespace === namespace) this.queue.add(keyOf(metadata));
  }

  protected logFor({ namespace, name }: Ref, fields?: object): Logger {
    return this.#log.child({ kind: this.objects.kind.kind, namespace, name, ...fields });
  }

  /** The client for the running reconcile of this name. Urgent reconciles do not wait for the requests of others. */
  protected clientFor(ref: Ref): KubeClient {
    return this.#clients[this.queue.priorityOf(keyOf(ref))];
  }

  /** Writes the status if it differs, and resolves with the object as it then is. */
  protected async publish(object: T, status: T['status']): Promise<T> {
    if (sameJson(object.status, status)) return object;
    const written = await this.clientFor(object.metadata).replaceStatus(this.objects.kind, object, status);
    this.objects.remember(written);
    return written;
  }

  /** Throws StaleCache if the object exists. A cache can lack one, so call this before closing or removing anything. */
  protected async confirmGone(ref: Ref, uid: string): Promise<void> {
    if ((await this.clientFor(ref).get(this.objects.kind, ref))?.metadata.uid === uid) throw new StaleCache();
  }

  /** Throws StaleCache unless this is the object's latest version. */
  protected async confirmCurrent({ metadata }: T): Promise<void> {
    const live = await this.clientFor(metadata).get(this.objects.kind, metadata);
    if (live?.metadata.resourceVersion !== metadata.resourceVersion) throw new StaleCache();
  }
}

/** Creation times are whole seconds. Among objects that were never written again, versions give the finer order. */
function byCreation({ metadata: a }: KubeObject, { metadata: b }: KubeObject): number {
  if (a.creationTimestamp !== b.creationTimestamp) return a.creationTimestamp < b.creationTimestamp ? -1 : 1;
  return Number(a.resourceVersion) - Number(b.resourceVersion);
}
